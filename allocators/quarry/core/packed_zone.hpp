// The zone for memory that may as well be resident. It is faulted in ahead of use, in batches of
// small pages at first and then a huge page at a time.
#pragma once

#include "policy/growth.hpp"
#include "policy/retention.hpp"
#include "zone.hpp"

namespace quarry {

class PackedZone final : public Zone {
 public:
  static constexpr std::size_t kAlwaysKept = 4 * kMiB;

  constexpr explicit PackedZone(ExtentTable& extents) : Zone(extents, kPackedDirty, kPackedClean) {}

  /// The caller faults in `to_prefault` once it has let go of the yard.
  Grant take(const Request& request, Range& to_prefault);
  void give(Range range);
  bool extend(Range range, char* end);
  bool takes_guests() const { return growth_.takes_guests(); }

  /// A hint, which any thread may ask for.
  bool on_huge_pages() const { return on_huge_pages_.load(std::memory_order_relaxed); }

  bool has_grown() const { return growth_.earned_huge_pages(); }

  using Zone::release_all;
  void will_release(Range range, bool with_addresses) override;
  void limit_dirty();
  /// The kernel would join the pages that a fork splits, in parent and child, and so copy them all.
  void before_fork() { stop_advising(); }
  void start_in_child();
  void start_as_overflow();

 private:
  Range find_clean(const Request& request);
  Range commit_batch(Range clean, char* needed_end, Range* to_prefault);
  bool ask_for_huge_page(char* start, Range clean);
  void stop_advising();
  char* hand_out_fresh(Range dirty, Range part);

  Growth growth_;
  Retention retention_{kAlwaysKept};
  /// What is left of the latest batch. It is still zero, so calloc need not touch it.
  Range unwritten_;
  /// The one range that asks for huge pages. The kernel fills the holes of any such range.
  Range advised_;
  std::atomic<bool> on_huge_pages_ = false;
};

}  // namespace quarry
