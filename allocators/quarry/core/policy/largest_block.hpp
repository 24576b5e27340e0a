// What the largest block freed so far says about the next ones. A block up to its size may be
// wanted again, so room is kept for one. A program that keeps missing more gets room for two.
#pragma once

#include <algorithm>
#include <atomic>

#include "../config.hpp"

namespace quarry {

/// For the whole process. A note that races with another may be lost, which costs one more one-off.
class OneOffs {
 public:
  /// No smaller block is worth a system call of its own.
  static constexpr std::size_t kLeast = 128 * kKiB;

  bool includes(std::size_t size) const {
    return size > kLeast && size > largest_freed_.load(std::memory_order_relaxed);
  }
  void note_freed(std::size_t size) {
    if (includes(size)) largest_freed_.store(size, std::memory_order_relaxed);
  }

 private:
  std::atomic<std::size_t> largest_freed_{0};
};

/// For one yard.
class LargestBlock {
 public:
  static constexpr unsigned kRegretsForTwo = 2;

  void note_freed(std::size_t size) { size_ = std::max(size_, size); }

  /// The free bytes to keep, after `fall` bytes were freed with none taken in between.
  std::size_t room(std::size_t fall) const {
    const std::size_t room = regrets_ >= kRegretsForTwo ? 2 * size_ : size_;
    return fall <= room ? room : 0;
  }

  void note_given_back(std::size_t bytes) { given_back_ += bytes; }

  void note_growth() {
    if (given_back_ != 0) regrets_ = given_back_ <= 2 * size_ ? regrets_ + 1 : 0;
    given_back_ = 0;
  }

 private:
  std::size_t size_ = 0;
  std::size_t given_back_ = 0;
  unsigned regrets_ = 0;
};

}  // namespace quarry
