// Whether large blocks are streaming through the heap, as buffers do through a queue.
//
// The memory in use then rises and falls all the time, and giving back each fall would cost many
// times the work. A block that was taken while the heap was nearly full is a *pin*: in a heap that
// can shrink only from its top, such as glibc's, it tends to hold the rest in place. So while pins
// are live, room is kept for what has been missed before. When the stream ends they are freed too.
#pragma once

#include <algorithm>

#include "../config.hpp"

namespace quarry {

class Pins {
 public:
  static constexpr std::size_t kMostKept = 128 * kMiB;

  /// `in_use` includes the block.
  void note_taken(const void* block, std::size_t in_use, std::size_t idle) {
    if (idle <= in_use) latest_[taken_++ % std::size(latest_)] = block;
  }

  void note_freed(const void* block) { std::ranges::replace(latest_, block, nullptr); }

  /// Memory that was given back has been wanted again.
  void note_regret(std::size_t bytes) {
    if (hold()) missed_ = std::min(missed_ + bytes, kMostKept);
  }

  /// The free bytes to keep.
  std::size_t room() const { return missed_ != 0 && hold() ? missed_ : 0; }

 private:
  bool hold() const {
    return std::ranges::any_of(latest_, [](const void* pin) { return pin != nullptr; });
  }

  const void* latest_[8]{};
  unsigned taken_ = 0;
  std::size_t missed_ = 0;
};

}  // namespace quarry
