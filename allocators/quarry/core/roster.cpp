#include "roster.hpp"

#include <initializer_list>

#include "page_heap.hpp"

namespace quarry {
namespace {

using Row = Roster::Row;

/// A heap rests if it goes unused while the others stock up by this much, and by a small share of
/// all memory. So the unused heaps together hold about twice that, however many there are.
constexpr std::size_t kLookEvery = kMiB;
constexpr std::size_t kShareBetweenLooks = 16;
/// A thread can be busy for ever and never need its inbox.
constexpr std::size_t kMostUnread = 4 * kMiB;

/// More partly used runs than this mean that a thread has left blocks all over its heap.
constexpr std::size_t kFewRuns = 16;
constexpr std::size_t kPinnedByRun = 64 * kKiB;
/// Those blocks may be older than the thread's own work, so they never answer for more than this.
constexpr std::size_t kMostPinnedByThread = 8 * kMiB;

QUARRY_TABLE(vacated) std::atomic<Heap*> vacated_on[256];
QUARRY_TABLE(rows) std::atomic<Row*> later_rows[Label::kMaxOwner / 64];

/// That heap's free blocks are likely to be in this core's cache.
std::atomic<Heap*>& vacated_on_this_core() {
  return vacated_on[os::core() % std::size(vacated_on)];
}

std::uint64_t bit_of(const Heap& heap) { return std::uint64_t{1} << heap.id() % 64; }

}  // namespace

constinit Roster roster;

Row* Roster::row_at(std::uint32_t id) {
  return id < 64 ? &first_row_ : later_rows[id / 64 - 1].load(std::memory_order_acquire);
}

Row* Roster::make_row(std::uint32_t id) {
  if (Row* row = row_at(id)) return row;
  const Grant grant = page_heap.take({.size = align_up(sizeof(Row), kGranule)});
  Row* none = nullptr;
  if (!grant.empty() && !later_rows[id / 64 - 1].compare_exchange_strong(
                            none, new (grant.begin) Row, std::memory_order_release)) {
    page_heap.give(grant);
  }
  return row_at(id);
}

void Roster::set(unsigned which, const Heap& heap) {
  if (is_in(which, heap)) return;
  row_of(heap).sets[which].fetch_or(bit_of(heap), std::memory_order_release);
}

bool Roster::is_in(unsigned which, const Heap& heap) {
  return (row_of(heap).sets[which].load(std::memory_order_relaxed) & bit_of(heap)) != 0;
}

void Roster::clear(unsigned which, const Heap& heap) {
  if (!is_in(which, heap)) return;
  row_of(heap).sets[which].fetch_and(~bit_of(heap), std::memory_order_relaxed);
}

// The first wanted heap that is in both sets.
template <typename Wanted>
Heap* Roster::find(unsigned which, unsigned also, Wanted wanted) {
  const std::uint32_t last = heaps_made_.load(std::memory_order_acquire);
  for (std::uint32_t id = 0; id <= last; id += 64) {
    Row& row = *row_at(id);
    std::uint64_t bits = row.sets[which].load(std::memory_order_acquire);
    if (bits != 0) bits &= row.sets[also].load(std::memory_order_acquire);
    for (; bits != 0; bits &= bits - 1) {
      if (Heap* heap = row.heaps[std::countr_zero(bits)]; wanted(*heap)) return heap;
    }
  }
  return nullptr;
}

template <typename Visit>
void Roster::for_each(unsigned which, Visit visit) {
  find(which, [&](Heap& heap) {
    visit(heap);
    return false;
  });
}

template <typename Visit>
void Roster::for_each_resting(Visit visit) {
  for_each(Row::kResting, [&](Heap& heap) {
    if (!heap.try_claim()) return;
    visit(heap);
    heap.park();
  });
}

Heap* Roster::adopt(bool exiting, Heap* favourite) {
  Heap* heap = adopt_vacant(favourite);
  if (heap == nullptr) {
    heap = find(Row::kExiting, [](Heap& left) {
      int thread = left.exiting_thread.load(std::memory_order_relaxed);
      return thread != 0 && os::has_exited(thread) && !left.owner_is_inside() &&
             left.exiting_thread.compare_exchange_strong(thread, 0, std::memory_order_acquire);
    });
  }
  if (heap == nullptr) heap = create();
  if (heap == nullptr) return nullptr;
  if (exiting) {
    heap->exiting_thread.store(os::thread_id(), std::memory_order_release);
    set(Row::kExiting, *heap);
  } else {
    clear(Row::kExiting, *heap);
  }
  return heap;
}

Heap* Roster::adopt_vacant(Heap* favourite) {
  if (heaps_made_.load(std::memory_order_relaxed) == 0) return nullptr;
  for (Heap* heap : {favourite, vacated_on_this_core().load(std::memory_order_acquire)}) {
    if (heap != nullptr && try_adopt_vacant(*heap)) return heap;
  }
  return find(Row::kVacant, [this](Heap& vacant) { return try_adopt_vacant(vacant); });
}

bool Roster::try_adopt_vacant(Heap& heap) {
  if (!is_in(Row::kVacant, heap) || !heap.try_claim()) return false;
  if (!is_in(Row::kVacant, heap)) {
    heap.park();
    return false;
  }
  clear(Row::kVacant, heap);
  wake_claimed(heap);
  return true;
}

Heap* Roster::create() {
  const Grant memory = page_heap.take({.size = align_up(sizeof(Heap), kGranule)});
  if (memory.empty()) return nullptr;
  std::uint32_t last = heaps_made_.load(std::memory_order_relaxed);
  do {
    if (last == Label::kMaxOwner || make_row(last + 1) == nullptr) {
      page_heap.give(memory);
      return nullptr;
    }
  } while (!heaps_made_.compare_exchange_weak(last, last + 1, std::memory_order_acq_rel));
  Heap* heap = new (memory.begin) Heap(last + 1);
  row_of(*heap).heaps[heap->id() % 64] = heap;
  wake_claimed(*heap);
  return heap;
}

void Roster::retire(Heap& heap) {
  const std::size_t runs_before = heap.partial_runs();
  bool was_busy = false;
  if (heap.close()) {
    was_busy = heap.close_account() > kMostPinnedByThread;
    rest(heap);
  }
  const std::size_t runs_left = minus_or_zero(heap.partial_runs(), runs_before);
  give_up(heap);
  vacated_on_this_core().store(&heap, std::memory_order_release);
  if (runs_left > kFewRuns && !was_busy) {
    repeats.note_scattered(runs_left * kPinnedByRun);
  } else if (repeats.surges.room() != 0 && (was_busy || !exited_threads_left_blocks())) {
    page_heap.end_surges();
  }
}

// Unless they did, there are no pieces all over the heap, which is why memory was kept.
bool Roster::exited_threads_left_blocks() {
  std::size_t runs = 0;
  return find(Row::kVacant, [&](Heap& heap) { return (runs += heap.partial_runs()) > kFewRuns; }) !=
         nullptr;
}

void Roster::give_up(Heap& heap) {
  heap.exiting_thread.store(0, std::memory_order_relaxed);
  clear(Row::kExiting, heap);
  set(Row::kVacant, heap);
}

bool Roster::wake(Heap& heap) {
  if (heap.keep_open()) return true;
  if (!os::spin_briefly([&] { return heap.try_claim(); })) return false;
  wake_claimed(heap);
  return true;
}

void Roster::wake_claimed(Heap& heap) {
  clear(Row::kResting, heap);
  set(Row::kAwake, heap);
  heap.wake();
}

// The caller has closed the gate.
void Roster::rest(Heap& heap) {
  heap.empty_out();
  clear(Row::kAwake, heap);
  set(Row::kResting, heap);
  heap.park();
}

template <typename Wanted>
void Roster::rest_if(Wanted wanted) {
  bool closing_any = false;
  for_each(Row::kAwake, [&](Heap& heap) { closing_any |= wanted(heap) && heap.start_closing(); });
  if (!closing_any) return;
  const bool fenced = os::barrier();
  for_each(Row::kAwake, [&](Heap& heap) {
    if (!fenced) {
      heap.keep_open();
    } else if (heap.finish_closing()) {
      rest(heap);
    }
  });
}

void Roster::note_stock(std::size_t bytes) {
  if (heaps_made_.load(std::memory_order_relaxed) == 1) return;
  const std::size_t stock = stock_since_look_.fetch_add(bytes, std::memory_order_relaxed) + bytes;
  if (stock < kLookEvery + look_every_.load(std::memory_order_relaxed) ||
      looking_.exchange(true, std::memory_order_acquire)) {
    return;
  }
  stock_since_look_.store(0, std::memory_order_relaxed);
  rest_if([](Heap& heap) { return heap.owner_stayed_away() || heap.unread_bytes() > kMostUnread; });
  page_heap.review();
  look_every_.store(page_heap.packed_bytes() / kShareBetweenLooks, std::memory_order_relaxed);
  looking_.store(false, std::memory_order_release);
}

void Roster::rest_all(Heap* own) {
  if (own != nullptr && own->close()) rest(*own);
  for (unsigned attempt = 0; looking_.exchange(true, std::memory_order_acquire); ++attempt) {
    os::let_others_run(attempt);
  }
  rest_if([](Heap& /*heap*/) { return true; });
  looking_.store(false, std::memory_order_release);
}

bool Roster::hollow_out_all() {
  bool hollowed = false;
  for_each_resting([&](Heap& heap) { hollowed |= heap.hollow_out(); });
  return hollowed;
}

std::size_t Roster::free_bytes_in_runs() {
  std::size_t bytes = 0;
  for_each_resting([&](Heap& heap) { bytes += heap.free_bytes_in_runs(); });
  return bytes;
}

Run* Roster::take_spare_run(unsigned size_class, Heap& taker) {
  Run* run = nullptr;
  find(size_class, Row::kResting, [&](Heap& donor) {
    if (!donor.try_claim()) return false;
    run = donor.donate_run(size_class, taker);
    if (run == nullptr) clear(size_class, donor);
    donor.park();
    return run != nullptr;
  });
  return run;
}

void Roster::start_in_child() {
  looking_.store(false, std::memory_order_relaxed);
  // The child's one thread has a new number, so its heap would seem to have been left.
  for_each(Row::kExiting, [this](Heap& heap) { clear(Row::kExiting, heap); });
}

}  // namespace quarry
