#include "loose_zone.hpp"

#include <utility>

#include "settings.hpp"

namespace quarry {
namespace {

/// Smaller blocks and gaps are too many to be searched, or given back, one by one.
constexpr std::size_t kLeastPiece = kMiB;

constinit OneOffs one_offs;

}  // namespace

bool LooseZone::is_one_off(std::size_t size) { return one_offs.includes(size); }

// A one-off takes no dirty memory, which would stay resident in it whether it was used or not.
// Memory that is kept for repeats would stay resident anyway.
Grant LooseZone::take(const Request& request) {
  const bool one_off = is_one_off(request.largest_block());
  Range extent =
      !one_off || keeps_for_repeats() ? dirty_.best_fit(request.size, request.alignment) : Range{};
  const bool reuses = !one_off || !extent.empty();
  const Lease lease = reuses ? Lease::kLoose : Lease::kOneOff;
  if (extent.empty() && request.least < request.size) extent = dirty_.best_fit(request.least);
  Range part{align_up(extent.begin, request.alignment), extent.end};
  char* zero_from = extent.end;
  if (extent.empty()) {
    if (!reuses) make_way_for_one_off(request.size);
    const std::size_t padded = request.size + minus_or_zero(request.alignment, os::page_size());
    Range clean = reuses ? find_hole(padded + os::page_size()) : Range{};
    if (clean.empty()) clean = find_clean(padded);
    if (clean.empty()) return {};
    part = reuses ? straddling(clean, request)
                  : Range{align_up(clean.begin, request.alignment), clean.end};
    char* const end = part.begin + request.size;
    zero_from = end <= clean.end ? clean.begin : end;
    extent = commit_fresh(clean, std::min(end, clean.end));
  }
  part.end = part.begin + std::min(request.size, part.size());
  lease_out(extent, {part, lease});
  return {{part, lease}, std::clamp(zero_from, part.begin, part.end), thinness_.bytes() != 0};
}

// What a one-off passes over must not more than double the peak.
void LooseZone::make_way_for_one_off(std::size_t size) {
  if (resident_idle() <= retention_.least_kept() + for_repeats_ + in_use_ + size) return;
  purge_down_to(std::max(minus_or_zero(dirty_.sizeable_bytes(), size), retention_.least_kept()));
}

// A clean extent that makes up `size` together with the dirty ones on each side, and that leaves
// the least to fault in. Without this, dirty pieces that are each too short pile up between holes.
Range LooseZone::find_hole(std::size_t size) const {
  Range best;
  if (size < kLeastPiece) return best;
  std::size_t least_fresh = size;
  dirty_.for_each(size / 4, [&](Range dirty) {
    const Range hole = clean_.starting_at(dirty.end);
    if (hole.empty() || dirty.size() >= size) return;
    const std::size_t fresh = std::min(size - dirty.size(), hole.size());
    if (fresh < least_fresh &&
        dirty.size() + hole.size() + dirty_.starting_at(hole.end).size() >= size) {
      best = hole;
      least_fresh = fresh;
    }
  });
  return best;
}

void LooseZone::lease_out(Range dirty, Span part) {
  hand_out(dirty, part);
  if (part.lease == Lease::kOneOff) {
    in_one_offs_ += part.size();
  } else {
    tide_.note_rise(in_reusable_spans());
  }
}

void LooseZone::give(Span span) {
  if (span.lease == Lease::kOneOff) in_one_offs_ -= span.size();
  const Range extent = take_back(span);
  if (extent.empty()) return;
  renew_share();
  if (span.lease == Lease::kOneOff && dirty_.sizeable_bytes() > for_repeats_) {
    purge(extent, span.aligned_to(os::page_size()));
    retention_.note_given_back(span.size());
  } else if (tide_.fall_to(in_reusable_spans()) > span.size() + kHugePage + for_repeats_ &&
             lies_between_clean(extent)) {
    purge(extent, extent);  // No live block holds it in place, and the heap is shrinking.
    retention_.note_given_back(extent.size());
    limit_dirty({});
  } else {
    limit_dirty(span);
  }
  bets_.review(usage());
}

bool LooseZone::extend(Span span, char* end) {
  Range after = dirty_.starting_at(span.end);
  if (span.lease == Lease::kOneOff && !after.empty()) return false;
  if (span.end + after.size() < end) {
    const Range clean = clean_.starting_at(span.end + after.size());
    if (clean.empty() || clean.end < end) return false;
    after = commit_fresh(clean, end);
  }
  lease_out(after, {{span.end, end}, span.lease});
  return true;
}

void LooseZone::note_freed_block(std::size_t size) {
  if (size > kLargestSpan) return;
  one_offs.note_freed(size);
  largest_.note_freed(size);
}

Range LooseZone::find_clean(std::size_t size) {
  if (!ahead_.empty()) {
    if (const Range rest = clean_.starting_at(ahead_.begin); rest.size() >= size) return rest;
  }
  if (const Range clean = clean_.best_fit(size); !clean.empty()) return clean;
  const Range arena = map_arena(size, arena_length(size), os::Pages::kSmall);
  return arena.empty() ? arena : clean_.add(arena);
}

Range LooseZone::commit_fresh(Range clean, char* needed_end) {
  const Range fresh{clean.begin, align_up(needed_end, os::page_size())};
  char* reach = std::min(align_up(fresh.end, kHugePage), clean.end);
  if (ahead_.begin == fresh.begin) {
    ahead_.begin = std::min(fresh.end, ahead_.end);
  } else {
    drop_ahead();
  }
  const Range huge = affordable(Range{fresh.begin, reach}.aligned_to(kHugePage));
  bets_.place(fresh, huge);
  if (!huge.empty() && huge.end > fresh.end) ahead_ = {fresh.end, huge.end};
  repeats.note_regret(retention_.note_growth(fresh.size()));
  largest_.note_growth();
  return commit(clean, fresh);
}

// The start of `wanted`, because a block is more often filled from there.
Range LooseZone::affordable(Range wanted) {
  if (wanted.empty() || huge_pages_setting != HugePages::kEarned) return {};
  const std::size_t size = bets_.afford(wanted.size(), usage());
  return size == 0 ? Range{} : Range{wanted.begin, wanted.begin + size};
}

void LooseZone::drop_ahead() {
  const Range ahead = std::exchange(ahead_, {});
  if (ahead.empty()) return;
  bets_.settle(ahead);
  os::purge(ahead);
}

void LooseZone::grow_mapping(Range block, std::size_t old_size, char* mapping_end, bool may_bet) {
  const Range fresh{block.begin + old_size, block.end};
  // Nothing else can use the rest of a mapping's last huge page, so it must be a small part.
  const bool rounds_up = Range{fresh.end, mapping_end}.size() <= block.size() / 4;
  const Range wanted =
      Range{fresh.begin, rounds_up ? mapping_end : fresh.end}.aligned_to(kHugePage);
  const Range huge = may_bet ? affordable(wanted) : Range{};
  // Advice splits a mapping. The parts join again, as mremap needs, only if it had a page before.
  if (!huge.empty() && huge.end < mapping_end) *static_cast<volatile char*>(mapping_end - 1) = 0;
  bets_.place(fresh, huge);
  in_mappings_ += fresh.size();
  if (old_size == 0) ++mappings_;
}

void LooseZone::shrink_mapping(Range gone) {
  bets_.release(gone);
  in_mappings_ -= gone.size();
  bets_.review(usage());
}

void LooseZone::end_mapping(Range block) {
  shrink_mapping(block);
  --mappings_;
}

void LooseZone::detach(Range span) {
  if (ahead_.begin == span.end) drop_ahead();
  bets_.settle(span);
  extents_.take_back();
  in_use_ -= span.size();
  in_one_offs_ -= span.size();
  mapped_ -= span.size();
  in_mappings_ += span.size();
  ++mappings_;
}

void LooseZone::attach(Range span) {
  extents_.set_aside();
  in_use_ += span.size();
  in_one_offs_ += span.size();
  mapped_ += span.size();
  in_mappings_ -= span.size();
  --mappings_;
}

void LooseZone::will_release(Range range, bool with_addresses) {
  if (range.end == ahead_.begin || range.overlaps(ahead_)) drop_ahead();
  if (with_addresses) return bets_.settle(range);
  bets_.release(range);
  thinness_.note_given_back(range.size());
}

// Gaps between live blocks are soon used again, and so is room for the largest block freed so far.
// A longer stretch is what a shrinking heap leaves behind.
void LooseZone::limit_dirty(Range freed) {
  thinness_.recount();
  renew_share();
  const std::size_t in_use = in_reusable_spans();
  const std::size_t for_largest = std::max(largest_.room(tide_.fall_to(in_use)), for_repeats_);
  const std::size_t allowance = for_largest + in_use;
  const std::size_t idle = resident_idle();
  const std::size_t keep = retention_.bytes_to_keep(idle, allowance, os::coarse_milliseconds);
  const bool ebbs =
      tide_.ebbs_at(in_use, retention_.least_kept() + for_largest, allowance + 2 * kHugePage);
  const std::size_t longest_gap = for_largest + (ebbs ? Tide::kLeastGrowth : kHugePage);
  const bool outlying = dirty_.largest().size() > longest_gap + thinness_.bytes();
  if ((!outlying && keep == idle) || (!freed.empty() && thinness_.excuse(freed))) return;
  const std::size_t dirty_before = dirty_.sizeable_bytes();
  for (Range gap = dirty_.largest(); gap.size() > longest_gap; gap = dirty_.largest()) {
    const Range excess{gap.begin + for_largest, gap.end};
    if (!purge(gap, excess.aligned_to(os::page_size()))) break;
    retention_.note_given_back(excess.size());
  }
  if (keep < idle) {
    purge_pieces_down_to(keep, for_largest);
    purge_down_to(keep);
  }
  largest_.note_given_back(dirty_before - dirty_.sizeable_bytes());
}

// Pieces of `kLeastPiece` or more, shortest first, because a stretch of `useful` bytes is the
// likeliest to be wanted again.
void LooseZone::purge_pieces_down_to(std::size_t keep, std::size_t useful) {
  while (dirty_.sizeable_bytes() > keep) {
    const Range piece = dirty_.best_fit(kLeastPiece);
    if (piece.size() >= useful || !purge(piece, piece.aligned_to(os::page_size()))) return;
  }
}

bool LooseZone::release_all(std::size_t least_unmapped) {
  drop_ahead();
  bets_.withdraw();
  return Zone::release_all(least_unmapped);
}

void LooseZone::start_as_overflow() {
  bets_.start_frugally();
  retention_.start_as_overflow();
}

void LooseZone::start_in_child() {
  bets_.start_frugally();
  thinness_ = {};
  for_repeats_ = 0;
  retention_.start_in_child(dirty_.sizeable_bytes());
}

}  // namespace quarry
