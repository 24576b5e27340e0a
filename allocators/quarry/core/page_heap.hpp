// The memory that all threads and classes share. It has no lock. It is divided into yards, and a
// thread that finds one occupied takes from another, or leaves what it has freed at the door.
#pragma once

#include "yard.hpp"

namespace quarry {

class PageHeap {
 public:
  /// The caller labels the span.
  Grant take(const Request& request);
  /// The caller has erased the span's labels.
  void give(Span span, Cause cause = Cause::kUnused);
  /// Moves the end of a span, if the memory there is free and nobody is in its yard.
  bool resize(Span span, std::size_t size);

  /// Calls `change(loose_zone)` in any yard, to account for a new mapping. Returns that yard.
  template <typename Change>
  std::uint8_t in_any_loose_zone(Change change) {
    Yard* chosen = claim_any();
    if (chosen == nullptr) return 0;
    change(chosen->loose_zone());
    chosen->let_go();
    return chosen->id();
  }

  /// Lets yards that nobody uses any longer give back what they kept for another surge.
  void review();

  // The rest wait for each yard that they need.

  /// Calls `change(loose_zone)`, to account for a mapping that changes size.
  template <typename Change>
  void in_loose_zone(std::uint8_t id, Change change) {
    wait_for(id, [&](Yard& its) { change(its.loose_zone()); });
  }
  /// Gives back free pages inside a span that is in use.
  bool discard(Span part);
  /// Gives back all free pages, and long stretches of addresses; true if there were any pages.
  bool trim() { return release_all(Zone::kLeastUnmapped); }
  /// Gives back all free addresses too, so that a mapping of another shape can be made.
  void unmap_free_memory() { release_all(kGranule); }
  /// Stops keeping memory for another surge.
  void end_surges();
  Totals totals();
  void verify();

  // Hints, which wait for nothing.
  bool on_huge_pages();
  /// Whether this thread should give a block a span of its own, although a run could hold it.
  static bool wants_as_pin(std::size_t size);
  std::size_t packed_bytes();

  void before_fork();
  /// Returns whether the parent's heap had grown large.
  bool start_in_child();

 private:
  /// Null if there is none yet.
  Yard* yard(unsigned id);
  template <typename Wanted>
  Yard* find(Wanted wanted);
  template <typename Visit>
  void for_each(Visit visit);
  template <typename Visit>
  void wait_for_each(Visit visit);

  // Null means that memory ran out.
  Yard* claim_for(const Request& request);
  Yard* claim_any();
  Yard* claim_another();
  Yard* make_yard();
  bool release_all(std::size_t least_unmapped);

  template <typename Visit>
  void wait_for(unsigned id, Visit visit) {
    Yard& wanted = *yard(id);
    if (wanted.is_lost()) return;
    for (unsigned attempt = 0; !wanted.try_claim(); ++attempt) os::let_others_run(attempt);
    visit(wanted);
    wanted.let_go();
  }

  std::atomic<Yard*> later_[kMostYards - 1]{};
};

QUARRY_HIDDEN extern constinit PageHeap page_heap;

}  // namespace quarry
