#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <cstring>
#include <latch>
#include <random>
#include <thread>
#include <vector>

#include "core/allocator.hpp"
#include "core/page_heap.hpp"

namespace quarry {
namespace {

// A block holds its size at both ends, so any thread can check it.
void* stamped_block(std::size_t size) {
  char* block = static_cast<char*>(allocate(size));
  std::memcpy(block, &size, sizeof size);
  std::memcpy(block + size - sizeof size, &size, sizeof size);
  return block;
}

void check_and_free(void* block) {
  if (block == nullptr) return;
  const std::size_t size = *static_cast<std::size_t*>(block);
  ASSERT_LE(size, usable_size(block));
  ASSERT_EQ(std::memcmp(static_cast<char*>(block) + size - sizeof size, &size, sizeof size), 0);
  deallocate(block);
}

std::vector<void*> stamped_blocks(std::size_t count, std::size_t size) {
  std::vector<void*> blocks(count);
  for (void*& block : blocks) block = stamped_block(size);
  return blocks;
}

std::size_t in_use_after_trim() {
  trim();
  return page_heap.totals().in_spans;
}

// A long soak passes --gtest_repeat and --gtest_shuffle, which vary this.
unsigned first_seed() { return 1000U * testing::UnitTest::GetInstance()->random_seed(); }

TEST(QuarryThreads, SoakOfThreadsThatComeAndGoAndFreeEachOthersBlocks) {
  const std::size_t before = in_use_after_trim();
  std::array<std::atomic<void*>, 4096> slots{};
  const auto work = [&](unsigned seed) {
    std::mt19937 random(first_seed() + seed);
    for (int step = 0; step < 4000; ++step) {
      // Some threads mostly free, and some mostly allocate.
      const bool allocates = random() % 8 < 1 + 3 * (seed % 3);
      const std::size_t most = random() % 64 == 0 ? 200'000 : random() % 4 == 0 ? 4000 : 100;
      void* block = allocates ? stamped_block(16 + random() % most) : nullptr;
      check_and_free(slots[random() % slots.size()].exchange(block, std::memory_order_acq_rel));
      if (random() % 4000 == 0) trim();
    }
    verify();
  };
  {
    std::vector<std::jthread> lanes;
    lanes.reserve(6);
    for (unsigned lane = 0; lane < 6; ++lane) {
      lanes.emplace_back([&work, lane] {
        for (unsigned life = 0; life < 8; ++life) std::thread(work, 8 * lane + life).join();
      });
    }
  }
  for (auto& slot : slots) check_and_free(slot);
  // Only the heaps themselves are left.
  EXPECT_LE(in_use_after_trim(), before + 16 * align_up(sizeof(Heap), kGranule));
}

TEST(QuarryThreads, MemoryOfABlockedThreadComesBackWhenOthersFreeIt) {
  const std::size_t before = in_use_after_trim();
  std::vector<void*> blocks;
  std::latch made(1);
  std::latch freed(1);
  std::jthread owner([&] {
    blocks = stamped_blocks(40'000, 1000);
    made.count_down();
    freed.wait();
    verify();
  });
  made.wait();
  for (void* block : blocks) check_and_free(block);
  EXPECT_LT(page_heap.totals().in_spans, before + 6 * kMiB);
  EXPECT_LE(in_use_after_trim(), before + 2 * align_up(sizeof(Heap), kGranule));
  freed.count_down();
}

TEST(QuarryThreads, BlocksWithRoomOnlyForALinkGoHome) {
  const std::size_t before = in_use_after_trim();
  std::vector<void*> blocks;
  std::thread([&] { blocks = stamped_blocks(20'000, 8); }).join();
  EXPECT_LT(in_use_after_trim(), before + blocks.size() * 12);
  for (void* block : blocks) check_and_free(block);
  EXPECT_LE(in_use_after_trim(), before + 2 * align_up(sizeof(Heap), kGranule));
}

TEST(QuarryThreads, ABlockThatSharesALineIsNotReusedByTheThreadThatFreedIt) {
  for (const std::size_t size : {24, 128}) {
    deallocate(allocate(size));
    void* theirs = nullptr;
    std::latch made(1);
    std::latch checked(1);
    const std::jthread owner([&] {
      theirs = allocate(size);
      made.count_down();
      checked.wait();
    });
    made.wait();
    deallocate(theirs);
    void* next = allocate(size);
    EXPECT_EQ(next == theirs, size % kCacheLine == 0);
    deallocate(next);
    checked.count_down();
  }
}

TEST(QuarryThreads, HeapsAreRestedSafelyWhileTheirOwnerWorks) {
  const std::size_t before = in_use_after_trim();
  std::thread([] {
    for (int round = 0; round < 4; ++round) {
      const std::vector<void*> blocks = stamped_blocks(4000, 4000);
      std::atomic<int> freeing = 2;
      const auto free_half = [&](std::size_t first) {
        for (std::size_t i = first; i < blocks.size(); i += 2) check_and_free(blocks[i]);
        --freeing;
      };
      const std::jthread even(free_half, 0);
      const std::jthread odd(free_half, 1);
      while (freeing != 0) check_and_free(stamped_block(4000));
    }
    verify();
  }).join();
  EXPECT_LE(in_use_after_trim(), before + 4 * align_up(sizeof(Heap), kGranule));
}

TEST(QuarryThreads, TrimmingWithoutPauseDisturbsNoOtherThread) {
  std::atomic<int> working = 3;
  const auto work = [&](unsigned seed) {
    std::mt19937 random(first_seed() + seed);
    std::array<void*, 300> slots{};
    for (int step = 0; step < 30'000; ++step) {
      check_and_free(std::exchange(slots[random() % slots.size()],
                                   stamped_block(16 + random() % (step % 8 == 0 ? 9000 : 300))));
    }
    verify();
    for (void* block : slots) check_and_free(block);
    --working;
  };
  const std::size_t before = in_use_after_trim();
  {
    const std::jthread threads[] = {std::jthread(work, 1), std::jthread(work, 2),
                                    std::jthread(work, 3)};
    while (working != 0) trim();
  }
  EXPECT_LE(in_use_after_trim(), before + 4 * align_up(sizeof(Heap), kGranule));
}

TEST(QuarryThreads, LargeBlocksAreResizedAndFreedFromAnyThread) {
  const std::size_t before = in_use_after_trim();
  std::array<std::atomic<void*>, 32> slots{};
  const auto work = [&](unsigned seed) {
    std::mt19937 random(first_seed() + seed);
    for (int step = 0; step < 1500; ++step) {
      const std::size_t size = 16 + random() % (random() % 32 == 0 ? 80 * kMiB : kMiB);
      void* block = slots[random() % slots.size()].exchange(stamped_block(size));
      if (block != nullptr && random() % 2 == 0) {
        block = reallocate(block, *static_cast<std::size_t*>(block) + random() % kMiB);
      }
      check_and_free(block);
    }
  };
  {
    const std::jthread threads[] = {std::jthread(work, 1), std::jthread(work, 2),
                                    std::jthread(work, 3), std::jthread(work, 4)};
  }
  for (auto& slot : slots) check_and_free(slot);
  verify();
  EXPECT_LE(in_use_after_trim(), before + 8 * align_up(sizeof(Heap), kGranule));
  EXPECT_EQ(totals().mappings + totals().in_mappings, 0U);
}

TEST(QuarryThreads, BlocksOfManyOwnersAllGoHome) {
  constexpr std::size_t kOwners = 100;
  const std::size_t before = in_use_after_trim();
  std::vector<std::vector<void*>> blocks(kOwners);
  std::latch made(kOwners);
  {
    std::vector<std::jthread> owners;
    owners.reserve(kOwners);
    for (std::vector<void*>& own : blocks) {
      owners.emplace_back([&] {
        own = stamped_blocks(200, 100);
        made.arrive_and_wait();
      });
    }
  }
  for (std::size_t index = 0; index < 200; ++index) {
    for (const std::vector<void*>& own : blocks) check_and_free(own[index]);
  }
  EXPECT_LE(in_use_after_trim(), before + (kOwners + 2) * align_up(sizeof(Heap), kGranule));
}

TEST(QuarryThreads, GapsInAnExitedThreadsRunsAreFilledByOthers) {
  deallocate(allocate(1));  // A thread with no heap would simply adopt the other's.
  std::vector<void*> blocks;
  std::thread([&] { blocks = stamped_blocks(20'000, 200); }).join();
  const std::size_t full = in_use_after_trim();
  for (std::size_t i = 0; i < blocks.size(); i += 2) check_and_free(blocks[i]);
  for (std::size_t i = 0; i < blocks.size(); i += 2) blocks[i] = stamped_block(200);
  EXPECT_LT(in_use_after_trim(), full + 256 * kKiB);
  verify();
  for (void* block : blocks) check_and_free(block);
}

}  // namespace
}  // namespace quarry
