// A run is a span of equal blocks that one heap carves and takes back, with no lock.
#pragma once

#include <algorithm>
#include <utility>

#include "address_map.hpp"
#include "free_list.hpp"
#include "span.hpp"

namespace quarry {

class Heap;

/// Linking a block writes to it, so a batch stays within the nearest cache, and wide blocks go
/// singly.
inline constexpr auto kBlocksCarvedAtOnce = [] {
  std::array<std::uint16_t, kLastClass + 1> blocks{};
  for (unsigned size_class = 1; size_class <= kLastClass; ++size_class) {
    const std::size_t size = class_size(size_class);
    blocks[size_class] =
        static_cast<std::uint16_t>(std::max<std::size_t>(2 * kMaxNarrowBlock / size, 1));
  }
  return blocks;
}();

/// The header is the run's last cache line, which leaves the blocks aligned to their size.
struct alignas(kCacheLine) Run {
  FreeList free;
  std::int32_t used = 0;
  /// The blocks after this many have never been handed out.
  std::int32_t carved = 0;
  std::int32_t capacity = 0;
  Run* previous = nullptr;
  Run* next = nullptr;
  std::atomic<Heap*> owner{nullptr};
  /// A bit for each page that was given back. The free blocks that start there are not linked.
  std::uint64_t hollow = 0;
  std::uint16_t used_when_hollowed = 0;
  std::uint8_t size_class = 0;
  std::uint8_t granules = 0;
  Lease lease = Lease::kPacked;
  std::uint8_t yard = 0;
  /// Whether the blocks that have not been carved are still zero.
  bool zeroed = false;
  /// Whether the blocks that it lent last were newly carved, and so lie in order.
  bool lent_in_order = false;

  static Run* create(Span span, unsigned size_class);

  static Run* of(void* block, Label label) {
    const std::uintptr_t last_byte = (address(block) | (kGranule - 1)) + label.following();
    return reinterpret_cast<Run*>(last_byte + 1 - sizeof(Run));
  }

  Range range() {
    char* end = reinterpret_cast<char*>(this + 1);
    return {end - granules * kGranule, end};
  }

  Span span() { return {range(), lease, yard, block_size()}; }
  std::size_t block_size() const { return class_size(size_class); }
  Range carved_range() { return {range().begin, range().begin + carved * block_size()}; }
  bool full() const { return used == capacity; }
  std::size_t free_bytes() const {
    return static_cast<std::size_t>(capacity - used) * block_size();
  }

  /// Returns a block, and fills an empty cache with more. The run must not be full.
  ///
  /// Every block reaches the program through the cache, new ones too. A second source would cost
  /// a branch that cannot be predicted while a program frees some of what it allocates.
  void* lend(FreeList& cache) {
    lent_in_order = free.empty();
    if (!lent_in_order) {
      if (block_size() <= 4 * kCacheLine && used < carved / 2) prefetch();
      used = carved;
      cache = std::exchange(free, {});
      return cache.pop();
    }
    const std::size_t size = block_size();
    char* const first = carved_range().end;
    used = carved = std::min<std::int32_t>(carved + kBlocksCarvedAtOnce[size_class], capacity);
    cache = FreeList::of_all({first + size, carved_range().end}, size);
    return first;
  }

  /// Takes back what is left of the blocks that it lent.
  void reclaim(FreeList lent);

  /// True if the run may have stopped being full, or has no block left in use.
  bool push(void* block) {
    QUARRY_ASSERT(used == 0 || is_carved(block));
    const bool first_free = free.empty();
    free.push(block);
    return --used <= 0 || first_free;
  }

  /// Forgets the order in which an empty run's blocks were freed.
  void rewind();
  void assign_to(Heap* heap, std::uint32_t heap_id);
  /// Gives an empty run to the page heap.
  void give_back(Cause cause);
  bool is_carved(void* block);
  /// A long list in another core's cache would otherwise cost one miss after another.
  void prefetch();
  void verify();

  // run_hollowing.cpp
  /// Gives back the pages that hold only free blocks; true if there were any.
  bool hollow_out();
  /// Links the blocks of those pages again. It must be called before the run is allocated from.
  void fill_in();
  bool starts_in_hollow(char* block);
};

static_assert(sizeof(Run) == kCacheLine);

/// A queue, so that a run has the longest time to gather free blocks before it is used again.
class RunQueue {
 public:
  bool has_two_behind(const Run* run) const {
    return run->next != front_ && run->next->next != front_;
  }

  template <typename Visit>
  void for_each(Visit visit) const {
    for (Run* run = front_; run != nullptr; run = run->next == front_ ? nullptr : run->next) {
      visit(run);
    }
  }

  void push_back(Run* run) {
    if (front_ == nullptr) front_ = run->previous = run;
    Run* back = front_->previous;
    run->previous = back;
    run->next = front_;
    back->next = front_->previous = run;
  }

  void remove(Run* run) {
    run->previous->next = run->next;
    run->next->previous = run->previous;
    if (front_ == run) front_ = run->next == run ? nullptr : run->next;
  }

  Run* pop_front() {
    Run* run = front_;
    if (run != nullptr) remove(run);
    return run;
  }

 private:
  Run* front_ = nullptr;
};

}  // namespace quarry
