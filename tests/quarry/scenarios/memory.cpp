#include <malloc.h>

#include <algorithm>
#include <initializer_list>
#include <latch>
#include <random>
#include <set>
#include <thread>
#include <vector>

#include "scenario.hpp"

namespace {

// Allocates just under 128 KiB in blocks of the given size, or with none given, in growing sizes.
// Prints resident bytes, for comparison with another allocator.
SCENARIO(small_process) {
  std::size_t size = Scenario::argument != 0 ? Scenario::argument : 1;
  for (std::size_t total = size; total < 128 * kKiB; total += size) {
    filled_block(size);
    if (Scenario::argument == 0) size += 1 + size / 9;
  }
  std::printf("%zu\n", resident_bytes());
}

// Prints the block's address and the process's mappings.
SCENARIO(mappings_of_a_small_process) {
  std::printf("%p\n", filled_block(100));
  std::FILE* mappings = std::fopen("/proc/self/smaps", "r");
  for (int byte = 0; (byte = std::getc(mappings)) != EOF;) std::putchar(byte);
}

// Prints resident bytes, for comparison with another allocator.
SCENARIO(idle_threads) {
  constexpr int kThreads = 1000;
  std::latch started(kThreads);
  std::latch measured(1);
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (const std::size_t size : {24, 100, 300, 1000}) filled_block(size);
      started.count_down();
      measured.wait();
    });
  }
  started.wait();
  std::printf("%zu\n", resident_bytes());
  measured.count_down();
}

SCENARIO(freed_memory_is_reused_by_other_classes_and_threads) {
  const std::size_t before = resident_bytes();
  for (const std::size_t size : {64, 3000, 200, 20'000, 500'000}) {
    Chain chain;
    std::thread([&] { chain.add(12 * kMiB, size); }).join();
    EXPECT(resident_bytes() < before + 18 * kMiB);
    chain.free_all();
  }
}

SCENARIO(freed_memory_goes_back) {
  const std::size_t before = resident_bytes();
  Chain chain;
  chain.add(64 * kMiB, 200);
  EXPECT(resident_bytes() > before + 64 * kMiB);
  chain.free_all();
  EXPECT(resident_bytes() < before + 12 * kMiB);
  EXPECT(malloc_trim(0) == 1 && resident_bytes() < before + kMiB);
  EXPECT(malloc_trim(0) == 0);
}

// Aligned blocks are spans of their own, here too small to be worth giving back one by one.
SCENARIO(small_gaps_go_back) {
  const std::size_t before = resident_bytes();
  std::vector<void*> small;
  Chain large;
  for (int count = 0; count < 1000; ++count) {
    small.push_back(std::memset(aligned_alloc(4 * kKiB, 20 * kKiB), 1, 20 * kKiB));
    EXPECT(large.try_add(68 * kKiB));
  }
  large.free_all();
  malloc_trim(0);
  for (void* block : small) free(block);
  EXPECT(resident_bytes() < before + 8 * kMiB);

  for (void*& block : small) block = std::memset(aligned_alloc(4 * kKiB, 24 * kKiB), 1, 24 * kKiB);
  for (std::size_t index = 0; index < small.size(); index += 2) free(small[index]);
  const std::size_t with_gaps = resident_bytes();
  EXPECT(malloc_trim(0) == 1 && resident_bytes() < with_gaps - 10 * kMiB);
}

// The argument is the most that may be faulted in ahead of use, in KiB.
SCENARIO(faults_ahead_are_limited) {
  const std::size_t before = resident_bytes();
  Chain chain;
  for (std::size_t used = 256 * kKiB; used <= 8 * kMiB; used += 256 * kKiB) {
    chain.add(256 * kKiB, 256);
    // Labels and run headers take under 1%.
    EXPECT(resident_bytes() <= before + used + used / 100 + Scenario::argument * kKiB);
  }
}

SCENARIO(runs_of_large_blocks_waste_little) {
  const std::size_t before = resident_bytes();
  Chain chain;
  chain.add(18 * kMiB, 36 * kKiB);
  EXPECT(resident_bytes() < before + 19 * kMiB);
}

SCENARIO(lasting_small_blocks_stay_together_among_large_ones) {
  std::mt19937 random(1);
  void* large[20] = {};
  std::set<std::uintptr_t> huge_pages;
  for (int step = 0; step < 100'000; ++step) {
    void*& block = large[random() % std::size(large)];
    free(block);
    block = malloc(70'000 + random() % (8 * kMiB));
    if (step % 10 != 0) continue;
    huge_pages.insert(reinterpret_cast<std::uintptr_t>(malloc(random() % 5000)) / (2 * kMiB));
  }
  EXPECT(huge_pages.size() < 420);  // Placed by best fit alone, they reach about 600.
}

SCENARIO(small_steps_of_realloc_seldom_move_a_block) {
  void* blocks[2] = {};
  int moves = 0;
  for (std::size_t size = 100 * kKiB; size < 1000 * kKiB; size += kKiB) {
    for (void*& block : blocks) {
      const void* before = opaque(block);
      block = realloc(block, size);
      moves += block != before ? 1 : 0;
    }
  }
  EXPECT(moves <= 30);
}

SCENARIO(untouched_blocks_stay_out_of_memory) {
  const std::size_t before = resident_bytes();
  for (int i = 0; i < 20; ++i) EXPECT(calloc(5, kMiB) != nullptr && calloc(70, kMiB) != nullptr);
  for (int i = 0; i < 1000; ++i) EXPECT(calloc(64, kKiB) != nullptr);
  EXPECT(resident_bytes() < before + 8 * kMiB + 400 * getpagesize());
}

}  // namespace
