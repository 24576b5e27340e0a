// Arenas, and the free memory in them. Free memory is dirty (taken to be resident) or clean (mapped
// and zero). A zone's subclass decides when memory moves between the two.
#pragma once

#include "extent_pool.hpp"
#include "os.hpp"
#include "policy/repeats.hpp"
#include "span.hpp"

namespace quarry {

QUARRY_HIDDEN extern constinit Repeats repeats;

class Zone {
 public:
  /// Shorter holes stay mapped, because the kernel limits the number of mappings.
  static constexpr std::size_t kLeastUnmapped = 4 * kMiB;

  std::size_t in_use() const { return in_use_; }
  std::size_t idle() const { return dirty_.bytes(); }
  /// A length that it could hand out from dirty memory. It is rounded down, so it seldom changes.
  std::size_t spare() const {
    return align_down(std::bit_floor(dirty_.largest().size()), ExtentPool::kSizeable);
  }
  bool keeps_for_repeats() const { return for_repeats_ != 0; }
  void verify() const;

 protected:
  static constexpr std::size_t kLeastArena = 16 * kMiB;

  constexpr Zone(ExtentTable& extents, Kind dirty, Kind clean)
      : extents_(extents), dirty_(extents, dirty), clean_(extents, clean) {}
  ~Zone() = default;

  /// Called before `range` goes back, with or without its addresses.
  virtual void will_release(Range range, bool with_addresses) = 0;

  /// The length of the next arena, for a request of `size`.
  std::size_t arena_length(std::size_t size) const;
  /// Maps up to `length` bytes, and at least `least`. The caller adds them to `clean_`.
  Range map_arena(std::size_t least, std::size_t length, os::Pages pages);
  /// Where a request would lie if it began in the dirty neighbour of `clean`.
  Range straddling(Range clean, const Request& request) const;
  /// Makes `part` of `clean` dirty, and returns the dirty extent that it joins.
  Range commit(Range clean, Range part);
  void hand_out(Range dirty, Range part);
  /// Returns the dirty extent that `range` joins.
  Range take_back(Range range);
  /// `floor` bytes need no share, being kept in any case.
  void renew_share(std::size_t floor = 0) {
    for_repeats_ = repeats.renew(for_repeats_, minus_or_zero(dirty_.sizeable_bytes(), floor));
  }
  bool lies_between_clean(Range dirty) const;

  enum class Pieces { kAny, kHugePages };
  void purge_down_to(std::size_t keep, Pieces pieces = Pieces::kAny);
  /// False if nothing went back.
  bool purge(Range dirty, Range part);
  /// Gives back all free pages, and the addresses of clean extents of `least_unmapped` or more.
  bool release_all(std::size_t least_unmapped);

  ExtentTable& extents_;
  std::size_t in_use_ = 0;
  std::size_t mapped_ = 0;
  /// Its share of the room that `repeats` has.
  std::size_t for_repeats_ = 0;
  ExtentPool dirty_;
  ExtentPool clean_;

 private:
  void limit_clean();
  bool unmap(ExtentPool& pool, Range extent, Range part);
};

}  // namespace quarry
