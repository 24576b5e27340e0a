#include "zone.hpp"

#include <algorithm>

namespace quarry {
namespace {

constexpr std::size_t kLongestArena = 64 * kMiB;
/// Locked memory is resident as soon as it is mapped, and users may have little of it.
constexpr std::size_t kLockedArena = 128 * kKiB;

}  // namespace

constinit Repeats repeats;

std::size_t Zone::arena_length(std::size_t size) const {
  return std::clamp(std::max(mapped_ / 4, 4 * size), kLeastArena, kLongestArena);
}

Range Zone::map_arena(std::size_t least, std::size_t length, os::Pages pages) {
  const std::size_t page = os::page_size();
  least = align_up(least, page);
  const std::size_t if_locked = std::max(least, kLockedArena);
  if (os::was_locking()) length = if_locked;
  char* begin = nullptr;
  for (;; length /= 2) {
    length = std::max(length, least);
    const bool whole = length >= kHugePage && length > if_locked;
    length = align_up(length, whole ? kHugePage : page);
    begin = os::map(length, pages, whole ? kHugePage : 1);
    if (begin != nullptr) break;
    if (length == least) return {};
  }
  Range arena{begin, begin + length};
  if (os::check_locking(arena) && length > if_locked && os::unmap({begin + if_locked, arena.end})) {
    arena.end = begin + if_locked;
  }
  if (!address_map.cover(arena)) {
    os::unmap(arena);
    return {};
  }
  mapped_ += arena.size();
  return arena;
}

Range Zone::straddling(Range clean, const Request& request) const {
  const std::size_t at_hand =
      std::min(dirty_.ending_at(clean.begin).size(), request.size - kGranule);
  char* begin = align_up(clean.begin - at_hand, request.alignment);
  return {begin, begin + request.size};
}

Range Zone::commit(Range clean, Range part) {
  clean_.cut(clean, part);
  return dirty_.add(part);
}

void Zone::hand_out(Range dirty, Range part) {
  dirty_.cut(dirty, part);
  in_use_ += part.size();
}

Range Zone::take_back(Range range) {
  QUARRY_ASSERT(in_use_ >= range.size());
  in_use_ -= range.size();
  const Range extent = dirty_.add(range);
  // A small extent is not counted as idle, and between two clean ones it can never grow. It would
  // stay resident for good, and keep them from merging.
  const bool stranded = extent.size() < ExtentPool::kSizeable && lies_between_clean(extent);
  return stranded && purge(extent, extent) ? Range{} : extent;
}

bool Zone::lies_between_clean(Range dirty) const {
  return !clean_.ending_at(dirty.begin).empty() && !clean_.starting_at(dirty.end).empty();
}

void Zone::purge_down_to(std::size_t keep, Pieces pieces) {
  while (dirty_.sizeable_bytes() > keep) {
    const Range extent = dirty_.largest();
    // Whole huge pages go first, from the end, because spans are cut from the start.
    Range part = extent.aligned_to(kHugePage);
    if (part.empty()) {
      if (pieces == Pieces::kAny) part = extent.aligned_to(os::page_size());
    } else if (const std::size_t excess = dirty_.sizeable_bytes() - keep; excess < part.size()) {
      part.begin = part.end - align_up(excess, kHugePage);
    }
    if (!purge(extent, part)) break;
  }
}

bool Zone::purge(Range dirty, Range part) {
  if (part.empty() || !extents_.reserve()) return false;
  will_release(part, false);
  // Locked pages go back only with their addresses.
  if (!os::purge(part)) return unmap(dirty_, dirty, part);
  dirty_.cut(dirty, part);
  clean_.add(part);
  limit_clean();
  return true;
}

// Addresses can be limited too, and their page tables and labels take memory.
void Zone::limit_clean() {
  while (clean_.sizeable_bytes() > kLongestArena) {
    const Range clean = clean_.largest();
    if (clean.size() < kLeastUnmapped || !unmap(clean_, clean, clean)) return;
  }
}

bool Zone::unmap(ExtentPool& pool, Range extent, Range part) {
  will_release(part, true);
  // The labels go first: another thread may map these addresses as soon as they are free.
  pool.cut(extent, part);
  address_map.forget(part);
  if (!os::unmap(part)) {
    pool.add(part);
    return false;
  }
  mapped_ -= part.size();
  return true;
}

bool Zone::release_all(std::size_t least_unmapped) {
  for_repeats_ = repeats.renew(for_repeats_, 0);
  bool purged = false;
  const std::size_t page = os::page_size();
  dirty_.for_each(page, [&](Range dirty) { purged |= purge(dirty, dirty.aligned_to(page)); });
  clean_.for_each(std::min(least_unmapped, kMiB), [&](Range clean) {
    if (clean.size() >= least_unmapped) {
      unmap(clean_, clean, clean);
    } else {
      address_map.forget({clean.begin + kGranule, clean.end - kGranule});
    }
  });
  return purged;
}

void Zone::verify() const {
  dirty_.verify();
  clean_.verify();
  QUARRY_ASSERT(dirty_.bytes() + clean_.bytes() + in_use_ == mapped_);
}

}  // namespace quarry
