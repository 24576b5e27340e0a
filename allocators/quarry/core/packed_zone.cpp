#include "packed_zone.hpp"

#include "settings.hpp"

namespace quarry {
namespace {

constexpr std::size_t kStarterArena = Growth::kHugeAtForLarge;

}  // namespace

Grant PackedZone::take(const Request& request, Range& to_prefault) {
  growth_.note_demand(request.demand);
  Range extent = dirty_.best_fit(request.size, request.alignment);
  if (extent.empty() && request.least < request.size) extent = dirty_.best_fit(request.least);
  Range part{align_up(extent.begin, request.alignment), extent.end};
  if (extent.empty()) {
    const Range clean = find_clean(request);
    if (clean.empty()) return {};
    part = straddling(clean, request);
    const bool ahead = request.largest_block() <= kMaxClassBlock && growth_.may_fault_ahead();
    extent = commit_batch(clean, part.end, ahead ? &to_prefault : nullptr);
  }
  part.end = part.begin + std::min(request.size, part.size());
  const Grant grant{{part}, hand_out_fresh(extent, part)};
  limit_dirty();
  return grant;
}

void PackedZone::give(Range range) {
  growth_.note_return(range.size());
  take_back(range);
  limit_dirty();
}

bool PackedZone::extend(Range range, char* end) {
  Range after = dirty_.starting_at(range.end);
  if (range.end + after.size() < end) {
    const Range clean = clean_.starting_at(range.end + after.size());
    if (clean.empty() || clean.end < end) return false;
    after = commit_batch(clean, end, nullptr);
  }
  hand_out_fresh(after, {range.end, end});
  limit_dirty();
  return true;
}

// Returns the address from which `part` is zero.
char* PackedZone::hand_out_fresh(Range dirty, Range part) {
  hand_out(dirty, part);
  if (!part.overlaps(unwritten_)) return part.end;
  char* zero_from = part.end <= unwritten_.end ? std::max(part.begin, unwritten_.begin) : part.end;
  unwritten_.begin = std::min(part.end, unwritten_.end);
  return zero_from;
}

Range PackedZone::find_clean(const Request& request) {
  const std::size_t size = request.size + request.alignment - kGranule;
  if (request.largest_block() > kMaxClassBlock) growth_.note_large_block(in_use_ + size);
  const bool at_once = !uses(Idea::small_start) || huge_pages_setting == HugePages::kAlways;
  if (growth_.moves_to_huge_pages(at_once) && growth_.has_starter_arena()) {
    // What is left of the starter arena cannot hold a huge page, and is not worth unmapping.
    for (Range rest = clean_.largest(); !rest.empty(); rest = clean_.largest()) {
      clean_.cut(rest, rest);
      mapped_ -= rest.size();
    }
  }
  if (const Range clean = clean_.best_fit(size); !clean.empty()) return clean;
  const bool huge = growth_.earned_huge_pages();
  const Range arena =
      map_arena(size, huge || !growth_.has_starter_arena() ? arena_length(size) : kStarterArena,
                huge ? os::Pages::kHuge : os::Pages::kSmall);
  if (arena.empty()) return {};
  if (huge) {
    stop_advising();
    advised_ = arena;
  }
  return clean_.add(arena);
}

// Makes `clean` dirty up to `needed_end` or further, and returns the dirty extent that it joins.
Range PackedZone::commit_batch(Range clean, char* needed_end, Range* to_prefault) {
  const std::size_t page = os::page_size();
  const std::size_t ahead = to_prefault != nullptr ? align_down(growth_.ahead(in_use_), page) : 0;
  Range batch{clean.begin, std::min(align_up(needed_end, page) + ahead, clean.end)};
  Range small_pages = batch;

  char* last_huge = align_down(batch.end - 1, kHugePage);
  if (!growth_.earned_huge_pages()) {
    stop_advising();
  } else if (last_huge >= clean.begin && last_huge + kHugePage <= clean.end) {
    if (last_huge >= needed_end) {
      batch.end = small_pages.end = last_huge;  // No huge page is entered before it is needed.
    } else if (ask_for_huge_page(last_huge, clean)) {
      small_pages.end = last_huge;
      batch.end = last_huge + kHugePage;
    }
  }
  if (to_prefault != nullptr) *to_prefault = small_pages;
  const std::size_t regretted = retention_.note_growth(batch.size());
  if (to_prefault != nullptr) repeats.note_regret(regretted);
  unwritten_ = {unwritten_.end == batch.begin ? unwritten_.begin : batch.begin, batch.end};
  return commit(clean, batch);
}

// Settings do not tell whether the kernel has huge pages to give, so this tries until it gets one.
// Later ones wait for their first use, which is outside the yard.
bool PackedZone::ask_for_huge_page(char* start, Range clean) {
  if (huge_pages_setting == HugePages::kNever) return false;
  if (start < advised_.begin || advised_.end < start + kHugePage) {
    stop_advising();
    advised_ = {start, align_down(clean.end, kHugePage)};
    os::advise(advised_, os::Pages::kHuge);
  }
  if (!on_huge_pages()) publish(on_huge_pages_, os::fault_huge_page(start));
  return on_huge_pages();
}

void PackedZone::stop_advising() {
  os::advise(advised_, os::Pages::kSmall);
  advised_ = {};
}

// Where a whole huge page has gone, the kernel has no hole to fill.
void PackedZone::will_release(Range range, bool with_addresses) {
  const bool whole = (address(range.begin) | address(range.end)) % kHugePage == 0;
  if (range.overlaps(advised_) && (with_addresses || !whole)) stop_advising();
  if (range.overlaps(unwritten_)) unwritten_.end = std::max(range.begin, unwritten_.begin);
}

// Giving back part of a huge page breaks it up, and gaps are the likeliest to be filled or to
// merge. So they get a larger allowance than whole huge pages do.
void PackedZone::limit_dirty() {
  renew_share(retention_.least_kept());
  const std::size_t idle = dirty_.sizeable_bytes();
  const std::size_t keep =
      retention_.bytes_to_keep(idle, in_use_ + for_repeats_, os::coarse_milliseconds);
  if (keep < idle) {
    purge_down_to(keep);
  } else if (const std::size_t most = retention_.least_kept() + in_use_ / 4 + for_repeats_;
             most < idle) {
    purge_down_to(most, Pieces::kHugePages);
    retention_.note_given_back(idle - dirty_.sizeable_bytes());
  }
}

void PackedZone::start_as_overflow() {
  growth_.start_as_overflow();
  retention_.start_as_overflow();
}

void PackedZone::start_in_child() {
  stop_advising();
  growth_.start_in_child();
  for_repeats_ = 0;
  retention_.start_in_child(dirty_.sizeable_bytes());
  on_huge_pages_.store(false, std::memory_order_relaxed);
}

}  // namespace quarry
