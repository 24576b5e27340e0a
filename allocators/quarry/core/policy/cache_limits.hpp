// How many freed blocks of each class a heap may cache.
#pragma once

#include <algorithm>

#include "../size_classes.hpp"

namespace quarry {

class CacheLimits {
 public:
  static constexpr std::size_t kMostBlocks = 128;
  /// For all of a heap's classes together.
  static constexpr std::size_t kMostAddedBytes = 8 * kMiB;

  constexpr CacheLimits() {
    constexpr std::size_t kFirstBytes = 64 * kKiB;
    constexpr std::size_t kFewestBlocks = 4;
    for (unsigned size_class = 1; size_class <= kLastClass; ++size_class) {
      limits_[size_class] = static_cast<std::uint8_t>(
          std::clamp(kFirstBytes / class_size(size_class), kFewestBlocks, kMostBlocks));
    }
  }

  std::int32_t of(std::size_t size_class) const { return limits_[size_class]; }

  /// Doubles a limit if it can, and returns whether it did.
  bool raise(unsigned size_class) {
    std::uint8_t& limit = limits_[size_class];
    const std::size_t places = std::min<std::size_t>(limit, kMostBlocks - limit);
    if (added_bytes_ + places * class_size(size_class) > kMostAddedBytes) return false;
    added_bytes_ += places * class_size(size_class);
    limit += static_cast<std::uint8_t>(places);
    return places != 0;
  }

 private:
  std::uint8_t limits_[kLastClass + 1]{};
  std::size_t added_bytes_ = 0;
};

inline constexpr CacheLimits kFirstCacheLimits;

}  // namespace quarry
