// Whether work comes in surges that free their blocks all over the heap.
//
// *Scattered* frees are in no order, with small blocks among them. They leave any allocator that
// cannot move blocks with pieces all over its heap, and glibc then keeps the whole heap. The blocks
// that an exiting thread leaves behind have the same effect. Both are *evidence* that memory may be
// kept, and frees in order use that evidence up.
#pragma once

#include <algorithm>
#include <atomic>

#include "../config.hpp"

namespace quarry {

/// Notes that race may be lost, which only delays a decision.
class Surges {
 public:
  static constexpr std::size_t kMostKept = 64 * kMiB;
  static constexpr std::size_t kRoomPerRegret = 8;

  /// The free bytes that may be kept for the next surge.
  std::size_t room() const { return room_.load(std::memory_order_relaxed); }

  /// `kept` is the free memory that is kept now. Orderly frees may add as much again, and a little.
  void note_scattered(std::size_t bytes, std::size_t kept) {
    publish(evidence_, std::min(evidence() + bytes, kFirstEvidence + kept));
  }

  void note_orderly(std::size_t bytes) {
    publish(evidence_, minus_or_zero(evidence(), bytes));
    if (evidence() == 0) end();
  }

  /// Memory that was given back has been wanted again.
  void note_regret(std::size_t bytes) {
    if (evidence() != 0) publish(room_, std::min(room() + kRoomPerRegret * bytes, kMostKept));
  }

  void end() {
    publish(evidence_, 0);
    publish(room_, 0);
  }

 private:
  static constexpr std::size_t kFirstEvidence = 4 * kMiB;

  std::size_t evidence() const { return evidence_.load(std::memory_order_relaxed); }

  std::atomic<std::size_t> evidence_{0};
  std::atomic<std::size_t> room_{0};
};

}  // namespace quarry
