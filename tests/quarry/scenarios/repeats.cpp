// Work that is repeated, for which memory should be kept, and only while it lasts.
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <barrier>
#include <cstdio>
#include <deque>
#include <random>
#include <thread>
#include <utility>
#include <vector>

#include "scenario.hpp"

namespace {

std::size_t faulted_bytes() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return static_cast<std::size_t>(usage.ru_minflt) * getpagesize();
}

// The argument is 1 to free in no order. Prints the MiB that stay after the last surge, then after
// its thread has exited.
SCENARIO(surges) {
  const std::size_t before = resident_bytes();
  std::thread([=] {
    std::mt19937 random(1);
    std::vector<void*> blocks(8000);
    for (int surge = 0; surge < 4; ++surge) {
      for (void*& block : blocks) block = filled_block(8 + random() % 5000);
      if (Scenario::argument != 0) std::shuffle(blocks.begin(), blocks.end(), random);
      for (void* block : blocks) free(block);
    }
    std::printf("%zu\n", (resident_bytes() - before) / kMiB);
  }).join();
  std::printf("%zu\n", (resident_bytes() - before) / kMiB);
}

// Each batch is freed just after the next has begun.
SCENARIO(queue_of_buffers) {
  constexpr std::size_t kBatch = 20 * kMiB;
  const std::size_t before = resident_bytes();
  const std::size_t count = kBatch / Scenario::argument;
  std::deque<void*> queue;
  for (int batch = 0; batch < 20; ++batch) {
    while (queue.size() <= count) queue.push_back(filled_block(Scenario::argument));
    for (; queue.size() > 1; queue.pop_front()) free(queue.front());
  }
  EXPECT(faulted_bytes() < 5 * kBatch);
  free(queue.front());
  EXPECT(resident_bytes() < before + 8 * kMiB);
}

// Another thread frees each batch, a step at a time, while the next is begun.
SCENARIO(stream_of_wide_buffers) {
  constexpr std::size_t kBatch = 16 * kMiB;
  constexpr int kBatches = 20;
  constexpr int kSteps = 8;
  const std::size_t before = resident_bytes();
  const std::size_t step = kBatch / kSteps / Scenario::argument;
  std::deque<void*> queue;
  std::barrier turn(2);
  const auto add = [&](std::size_t count) {
    while (count-- != 0) queue.push_back(filled_block(Scenario::argument));
  };
  std::thread consumer([&] {
    for (int steps = 0; steps < kBatches * kSteps; ++steps) {
      turn.arrive_and_wait();
      for (std::size_t left = step; left != 0; --left, queue.pop_front()) free(queue.front());
      turn.arrive_and_wait();
    }
  });
  std::thread([&] {
    for (int batch = 0; batch < kBatches; ++batch) {
      add(kSteps * step - queue.size());
      for (int steps = 0; steps < kSteps; ++steps) {
        turn.arrive_and_wait();
        turn.arrive_and_wait();
        add(step / 4);
      }
    }
    for (void* block : queue) free(block);
    EXPECT(resident_bytes() < before + 8 * kMiB);
  }).join();
  consumer.join();
  EXPECT(faulted_bytes() < 5 * kBatch);
}

// A lasting block that was taken before the work holds nothing in place.
SCENARIO(scratch_after_a_lasting_block) {
  const std::size_t before = resident_bytes();
  free(filled_block(2 * kMiB));
  filled_block(kMiB);
  for (int job = 0; job < 6; ++job) {
    Chain scratch;
    scratch.add(40 * kMiB, Scenario::argument);
    scratch.free_all();
  }
  EXPECT(resident_bytes() < before + 10 * kMiB);
}

// Gaps that are each too short for the next block must be joined up, not left behind.
SCENARIO(large_buffers_replaced_at_random) {
  std::mt19937 random(1);
  std::vector<void*> blocks(Scenario::argument);
  for (int step = 0; step < 300; ++step) {
    void*& block = blocks[random() % blocks.size()];
    free(block);
    block = filled_block(kMiB + random() % (4 * kMiB));
  }
  std::printf("%zu\n", faulted_bytes());
}

}  // namespace
