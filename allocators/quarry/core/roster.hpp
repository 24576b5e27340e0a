// Every heap, and which thread may use it.
//
// A heap is *awake* while its thread may use it freely. Otherwise it is *resting*: its gate is
// closed, it caches nothing, and any thread may claim it for a moment to free blocks into it or to
// take a run. Heaps rest when their threads exit, and when they lie unused while others take
// memory. Nothing here takes a lock.
#pragma once

#include "heap.hpp"

namespace quarry {

class Roster {
 public:
  /// An awake heap for the calling thread. Null means that memory ran out. A thread that is
  /// `exiting` may get no chance to retire it, so it is taken back once that thread is gone.
  /// `favourite` may be null.
  Heap* adopt(bool exiting, Heap* favourite);
  void retire(Heap& heap);
  /// Lets any thread adopt the heap once it rests.
  void give_up(Heap& heap);
  /// For a heap's own thread, which has not found the gate open. False if another thread is at work
  /// in the heap. Adopting another is then quicker than waiting.
  bool wake(Heap& heap);

  /// Counts bytes that may have come to lie in some heap, and now and then rests the unused heaps.
  void note_stock(std::size_t bytes);
  /// Rests every heap whose thread is not inside it. `own` may be null. It waits for any other
  /// thread that is resting heaps.
  void rest_all(Heap* own);
  /// Gives back the free pages inside the runs of resting heaps; true if there were any.
  bool hollow_out_all();
  /// In the runs of resting heaps.
  std::size_t free_bytes_in_runs();

  void offer_runs(const Heap& heap, unsigned size_class) { set(size_class, heap); }
  /// A partly used run of a resting heap, now assigned to `taker`.
  Run* take_spare_run(unsigned size_class, Heap& taker);

  void start_in_child();

  /// Sixty-four heaps, and a word for each set that they may be in.
  struct Row {
    /// A set for each class, of heaps that may have a partly used run of it, and then these.
    enum Set : unsigned { kAwake = kLastClass + 1, kResting, kVacant, kExiting, kSets };

    std::atomic<std::uint64_t> sets[kSets]{};
    Heap* heaps[64]{};
  };

 private:
  /// Null if there is none yet.
  Row* row_at(std::uint32_t id);
  Row& row_of(const Heap& heap) { return *row_at(heap.id()); }
  Row* make_row(std::uint32_t id);
  void set(unsigned which, const Heap& heap);
  bool is_in(unsigned which, const Heap& heap);
  void clear(unsigned which, const Heap& heap);
  template <typename Wanted>
  Heap* find(unsigned which, unsigned also, Wanted wanted);
  template <typename Wanted>
  Heap* find(unsigned which, Wanted wanted) {
    return find(which, which, wanted);
  }
  template <typename Visit>
  void for_each(unsigned which, Visit visit);

  template <typename Visit>
  void for_each_resting(Visit visit);

  Heap* create();
  Heap* adopt_vacant(Heap* favourite);
  bool try_adopt_vacant(Heap& heap);
  bool exited_threads_left_blocks();
  void wake_claimed(Heap& heap);
  void rest(Heap& heap);
  template <typename Wanted>
  void rest_if(Wanted wanted);

  /// One thread at a time closes gates.
  std::atomic<bool> looking_{false};
  std::atomic<std::size_t> stock_since_look_{0};
  std::atomic<std::size_t> look_every_{0};
  alignas(kCacheLine) std::atomic<std::uint32_t> heaps_made_{0};
  /// Most processes need no other, and this one shares a page with the small variables.
  Row first_row_;
};

QUARRY_HIDDEN extern constinit Roster roster;

}  // namespace quarry
