// Whether blocks are streaming through the heap, as buffers do through a queue.
//
// In a heap that can shrink only from its top, such as glibc's, a block holds the memory below it
// in place. Call such a block a *pin*, and what was in use when it was taken its *height*. Room is
// kept up to the highest live pin. When a stream ends, its pins are freed too.
//
// A pin must have a span of its own, since a block in a run is freed without a yard's knowledge.
// So once memory has been missed, a few blocks are served that way although a run could hold them.
#pragma once

#include <algorithm>
#include <atomic>

#include "../config.hpp"

namespace quarry {

/// Notes that race may be lost, but a pin that has been freed never stays.
class Pins {
 public:
  static constexpr std::size_t kMostKept = 128 * kMiB;
  static constexpr std::size_t kRoomPerRegret = 4;

  /// One yard's bytes in use have gone from `before` to `now`.
  void note_in_use(std::size_t before, std::size_t now) {
    in_use_.fetch_add(now - before, std::memory_order_relaxed);
  }

  /// Memory that was given back has been wanted again.
  void note_regret(std::size_t bytes) {
    publish(missed_, std::min(missed() + kRoomPerRegret * bytes, kMostKept));
  }
  bool are_wanted() const { return missed() != 0; }

  void note_taken(const void* block) {
    Pin& lowest = *std::ranges::min_element(highest_, {}, &Pin::height);
    if (lowest.height() > in_use()) return;
    lowest.in_use.store(in_use(), std::memory_order_relaxed);
    lowest.block.store(block, std::memory_order_relaxed);
  }

  void note_freed(const void* block) {
    for (Pin& pin : highest_) {
      if (pin.block.load(std::memory_order_relaxed) == block) publish(pin.block, nullptr);
    }
  }

  /// The free bytes to keep. The pins of a stream's next batch are taken a little below its peak.
  std::size_t room() const {
    if (!are_wanted()) return 0;
    const std::size_t height = std::ranges::max_element(highest_, {}, &Pin::height)->height();
    const std::size_t below = minus_or_zero(height, in_use());
    return std::min(missed(), below + below / 2);
  }

  void end() {
    publish(missed_, 0);
    for (Pin& pin : highest_) publish(pin.block, nullptr);
  }

 private:
  struct Pin {
    std::atomic<const void*> block{nullptr};
    std::atomic<std::size_t> in_use{0};

    std::size_t height() const {
      const bool live = block.load(std::memory_order_relaxed) != nullptr;
      return live ? in_use.load(std::memory_order_relaxed) : 0;
    }
  };

  std::size_t missed() const { return missed_.load(std::memory_order_relaxed); }
  std::size_t in_use() const { return in_use_.load(std::memory_order_relaxed); }

  std::atomic<std::size_t> missed_{0};
  alignas(kCacheLine) std::atomic<std::size_t> in_use_{0};
  alignas(kCacheLine) Pin highest_[8]{};
};

}  // namespace quarry
