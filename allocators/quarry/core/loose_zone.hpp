// The zone for wide blocks, of which a program may use any part or none. Its pages are small and
// wait for their first use, except where `Bets` can afford huge ones.
#pragma once

#include "policy/bets.hpp"
#include "policy/largest_block.hpp"
#include "policy/retention.hpp"
#include "policy/thinness.hpp"
#include "policy/tide.hpp"
#include "zone.hpp"

namespace quarry {

class LooseZone final : public Zone {
 public:
  static constexpr std::size_t kAlwaysKept = 512 * kKiB;
  /// A larger block has a mapping of its own, and is never kept for reuse.
  static constexpr std::size_t kLargestSpan = 32 * kMiB;

  constexpr explicit LooseZone(ExtentTable& extents) : Zone(extents, kLooseDirty, kLooseClean) {}

  Grant take(const Request& request);
  void give(Span span);
  bool extend(Span span, char* end);

  static bool is_one_off(std::size_t size);
  void note_freed_block(std::size_t size);
  void offer_first_bet() { bets_.trust_once(); }

  // Mappings lie outside the arenas, but their huge pages are bet for in the same way.
  void grow_mapping(Range block, std::size_t old_size, char* mapping_end, bool may_bet);
  void shrink_mapping(Range gone);
  void end_mapping(Range block);
  void will_move(Range range) { bets_.settle(range); }
  /// Treats a span as a mapping from now on, or, with the second, as a span again.
  void detach(Range span);
  void attach(Range span);

  bool release_all(std::size_t least_unmapped);
  void will_release(Range range, bool with_addresses) override;
  /// A child could not remap a block whose parts had different advice.
  void before_fork() { bets_.withdraw(); }
  /// `freed` may be empty.
  void limit_dirty(Range freed);
  void start_in_child();
  void start_as_overflow();

  std::size_t in_reusable_spans() const { return in_use_ - in_one_offs_; }
  std::size_t in_mappings() const { return in_mappings_; }
  std::size_t mappings() const { return mappings_; }

 private:
  struct Kernel {
    static bool is_written(char* page) { return os::is_written(page); }
    static void advise_huge(Range range) { os::advise(range, os::Pages::kHuge); }
    static void advise_small(Range range) { os::advise(range, os::Pages::kSmall); }
    static void split(Range range) { os::split_huge_pages(range); }
    static bool is_resident(const char* page) { return os::is_resident(page); }
    static std::size_t faulted_bytes() { return os::faults_of_process() * os::page_size(); }
    static std::uint64_t microseconds() { return os::microseconds(); }
  };

  Usage usage() const { return {in_use_ + in_mappings_, dirty_.sizeable_bytes()}; }
  std::size_t resident_idle() const {
    return minus_or_zero(dirty_.sizeable_bytes(), thinness_.bytes());
  }
  void lease_out(Range dirty, Span part);
  void make_way_for_one_off(std::size_t size);
  Range find_hole(std::size_t size) const;
  void purge_pieces_down_to(std::size_t keep, std::size_t useful);
  Range find_clean(std::size_t size);
  Range commit_fresh(Range clean, char* needed_end);
  Range affordable(Range wanted);
  void drop_ahead();

  std::size_t in_one_offs_ = 0;
  std::size_t in_mappings_ = 0;
  std::size_t mappings_ = 0;
  /// The rest of the latest huge page. It is clean, although it may be resident.
  Range ahead_;
  Retention retention_{kAlwaysKept};
  LargestBlock largest_;
  Tide tide_;
  Thinness<Kernel> thinness_;
  Bets<Kernel> bets_;
};

}  // namespace quarry
