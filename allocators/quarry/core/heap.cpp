// What a heap does with its own caches and runs.
#include "heap.hpp"

#include <cstring>

#include "page_heap.hpp"
#include "roster.hpp"

namespace quarry {
namespace {

/// A heap tidies after taking this much, so that classes out of use do not hold memory for ever.
constexpr std::size_t kTidyEvery = 4 * kMiB;

/// Short runs save faults. On huge pages there are none to save, so a heap that has shown itself to
/// be busy takes longer runs, and goes to the page heap less often.
constexpr std::size_t kBusyAt = 128 * kKiB;
constexpr std::size_t kBusyShare = 16;
constexpr std::size_t kBusyRun = 16 * kKiB;

/// After a sign of scattered frees, this many bytes of runs are put down to them.
constexpr std::size_t kScatteringLasts = 4 * kMiB;

std::size_t length_for(std::size_t blocks, std::size_t block_size) {
  return align_up(blocks * block_size + sizeof(Run), kGranule);
}

/// The length of a run of about `target` bytes, with at least one block and little left over.
std::size_t run_length(std::size_t target, std::size_t block_size) {
  // A class that is new may never need a second block, so it puts up with more.
  const bool shortest = target <= kGranule;
  if (shortest && block_size > 2 * kGranule) return length_for(1, block_size);
  for (std::size_t blocks = std::max<std::size_t>((target - sizeof(Run)) / block_size, 1);;
       ++blocks) {
    const std::size_t length = length_for(blocks, block_size);
    if (length - blocks * block_size <= length / (shortest ? 4 : 8)) return length;
  }
}

/// Room for about eight blocks, within limits. An odd number of granules keeps the headers of
/// neighbouring runs in different cache sets.
std::size_t longest_run(std::size_t block_size) {
  return std::clamp<std::size_t>(8 * block_size / kGranule | 1, 63, Label::kMaxRunGranules - 1) *
         kGranule;
}

}  // namespace

void* Heap::allocate(unsigned size_class) {
  if (void* block = try_allocate(size_class)) return block;
  Run* run = run_with_room(size_class);
  return run != nullptr ? run->lend(caches_[size_class]) : nullptr;
}

void* Heap::allocate_zeroed(unsigned size_class, std::size_t size) {
  if (void* block = try_allocate(size_class)) return std::memset(block, 0, size);
  Run* run = run_with_room(size_class);
  if (run == nullptr) return nullptr;
  const bool untouched = run->zeroed && run->free.empty();
  void* block = run->lend(caches_[size_class]);
  return untouched ? block : std::memset(block, 0, size);
}

Run* Heap::run_with_room(unsigned size_class) {
  Run*& run = current_[size_class];
  if (run == nullptr || run->full()) {
    taken_since_tidy_ >= kTidyEvery ? tidy() : collect();
    if (run == nullptr || run->full()) run = next_run(size_class);
  }
  open_cache(size_class);
  return run;
}

// A full run is in no list. Its first free block files it again.
Run* Heap::next_run(unsigned size_class) {
  const Run* full = current_[size_class];
  const std::size_t blocks_asked = full != nullptr ? full->capacity : 1;
  Run* run = take_partial(size_class);
  if (run == nullptr) run = roster.take_spare_run(size_class, *this);
  if (run == nullptr) run = new_run(size_class, blocks_asked * (class_size(size_class - 1) + 1));
  if (run == nullptr) return nullptr;
  run->fill_in();
  unreported_stock_ += run->free_bytes();
  return run;
}

Run* Heap::new_run(unsigned size_class, std::size_t demand) {
  // A run is a sixth of what its class has taken, which bounds the part not yet used.
  constexpr std::size_t kShare = 6;
  std::uint32_t& taken = stocks_[size_class].taken;
  const std::size_t block_size = class_size(size_class);
  const std::size_t longest = longest_run(block_size);
  const bool busy = taken_since_tidy_ >= kBusyAt && page_heap.on_huge_pages();
  const std::size_t shortest = busy ? std::min(taken_since_tidy_ / kBusyShare, kBusyRun) : kGranule;
  const std::size_t target =
      uses(Idea::small_runs) ? std::clamp<std::size_t>(taken / kShare, shortest, longest) : longest;
  const std::size_t length = run_length(target, block_size);
  Grant span = page_heap.take({.size = length,
                               .least = std::min(length, run_length(target / 4, block_size)),
                               .block_size = block_size,
                               .demand = demand});
  if (span.empty()) return nullptr;
  // A span that fills a gap may end in most of a block, which the run could never use.
  const std::size_t useful = length_for((span.size() - sizeof(Run)) / block_size, block_size);
  if (useful < span.size() && page_heap.resize(span, useful)) span.end = span.begin + useful;
  if (target < longest) taken += static_cast<std::uint32_t>(span.size());
  taken_since_tidy_ += span.size();
  taken_by_thread_ += span.size();
  // A fresh span often starts in the last page of the one before it.
  const Range used{span.begin, span.zero_from};
  const bool zeroed = block_size > kMaxNarrowBlock && used.size() < os::page_size();
  if (zeroed) std::memset(used.begin, 0, used.size());
  Run* run = Run::create(span, size_class);
  run->zeroed = uses(Idea::bump) && zeroed;
  run->assign_to(this, id_);
  return run;
}

Run* Heap::take_partial(unsigned size_class) {
  Run* run = stocks_[size_class].partial.pop_front();
  if (run != nullptr) --partial_runs_;
  return run;
}

void Heap::keep_partial(Run* run) {
  ++partial_runs_;
  stocks_[run->size_class].partial.push_back(run);
  classes_to_offer_[run->size_class / 64] |= std::uint64_t{1} << run->size_class % 64;
}

// Called when a run has gained its first free block, or become empty, or both.
void Heap::refile(Run* run) {
  if (run->used < 0) die_of_double_free();
  const bool was_full = run->used + 1 == run->capacity;
  if (run == current_[run->size_class]) {
    if (run->used == 0) run->rewind();
  } else if (run->used == 0) {
    if (!was_full) {
      if (was_freed_scattered(run)) scattered_for_ = kScatteringLasts;
      stocks_[run->size_class].partial.remove(run);
      --partial_runs_;
    }
    give_back(run);
  } else if (was_full) {
    keep_partial(run);
  }
}

// Blocks freed in the order of their making, or its reverse, empty a run before they reach the
// next. Shutting the cache can break that order once, so it must happen twice in a row.
bool Heap::was_freed_scattered(const Run* partial) {
  constexpr std::ptrdiff_t kLeastSmallClasses = 6;
  Stock& stock = stocks_[partial->size_class];
  const bool overtaken = stock.partial.has_two_behind(partial);
  const std::span small = std::span(rooms_).first(class_of(kKiB) + 1);
  return std::exchange(stock.last_was_overtaken, overtaken) && overtaken &&
         std::ranges::count_if(small, &Room::is_in_use) >= kLeastSmallClasses;
}

void Heap::give_back(Run* run) {
  scattered_for_ = minus_or_zero(scattered_for_, run->range().size());
  run->give_back(scattered_for_ != 0 ? Cause::kScattered : Cause::kOrderly);
}

[[gnu::noinline]] void Heap::refile_and_leave(Run* run) {
  refile(run);
  leave();
}

void Heap::deallocate(void* block, Label label) {
  const unsigned size_class = label.kind();
  FreeList& cache = caches_[size_class];
  cache.refuse_if_newest(block);
  if (!must_go_home(label, size_class) && !rooms_[size_class].is_shut() &&
      !rooms_[size_class].has_place_in(cache)) {
    // Among scattered frees a cache fills by chance. Otherwise the class is shrinking, and cached
    // blocks would keep runs from emptying.
    if (scattered_for_ != 0 && cache.counted() != 0 && limits_.raise(size_class)) {
      open_cache(size_class);
      return cache.push_counted(block);
    }
    shut(size_class);
    collect();
  }
  route(block, label);
}

Heap& Heap::deallocate_without_heap(void* block, Label label) {
  Parcel parcel;
  parcel.add(block, label.kind());
  Heap& owner = *Run::of(block, label)->owner.load(std::memory_order_acquire);
  deliver(parcel, owner);
  return owner;
}

// Sends a cache's freed blocks to their runs, and keeps it from taking more until it is refilled.
void Heap::shut(unsigned size_class) {
  rooms_[size_class] = Room::shut(size_class, id_);
  for (FreeList& cache = caches_[size_class]; cache.counted() != 0;) {
    void* block = cache.pop();
    route(block, address_map.at(block));
  }
}

void Heap::tidy() {
  if constexpr (kChecked) {
    verify();
    page_heap.verify();
  }
  taken_since_tidy_ = 0;
  collect();
  for (unsigned size_class = 1; size_class <= kLastClass; ++size_class) {
    shut(size_class);
    if (FreeList& lent = caches_[size_class]; !lent.empty()) {
      current_[size_class]->reclaim(std::exchange(lent, {}));
    }
    rooms_[size_class] = {};
    if (Run*& run = current_[size_class]; run != nullptr && run->used == 0) {
      give_back(std::exchange(run, nullptr));
    }
  }
  if (scattered_for_ == 0) limits_ = kFirstCacheLimits;
  send_all();
}

void Heap::verify() {
  for (unsigned size_class = 1; size_class <= kLastClass; ++size_class) {
    const FreeList& cache = caches_[size_class];
    const std::int32_t counted = cache.counted();
    QUARRY_ASSERT(counted <= (rooms_[size_class].is_shut() ? 0 : limits_.of(size_class)));
    std::int32_t blocks = 0;
    cache.for_each([&](void* block) {
      const Label label = address_map.at(block);
      QUARRY_ASSERT(label.kind() == size_class);
      const Run* run = Run::of(block, label);
      QUARRY_ASSERT(++blocks <= counted ||
                    (run == current_[size_class] && blocks <= counted + run->used));
    });
    const auto verify_run = [&](Run* run) {
      run->verify();
      QUARRY_ASSERT(run->size_class == size_class);
      QUARRY_ASSERT(run->owner == this && owns(address_map.at(run)));
    };
    if (current_[size_class] != nullptr) verify_run(current_[size_class]);
    stocks_[size_class].partial.for_each([&](Run* run) {
      verify_run(run);
      QUARRY_ASSERT(run->used != 0 && !run->full() && run->next->previous == run);
    });
  }
}

}  // namespace quarry
