// Whether memory is kept from one surge of work to the next.
//
// Giving it back and faulting it in again can take longer than the work. But with no background
// thread, what is kept after the last surge is kept for good. So it is kept only after *scattered*
// frees: in no order, with small blocks among them. Those leave any allocator that cannot move
// blocks with pieces all over its heap, and glibc then keeps the whole heap too. So does a thread
// that exits and leaves some of its blocks here and there.
#pragma once

#include <algorithm>
#include <atomic>

#include "../config.hpp"

namespace quarry {

/// All yards share one, so that what one learns serves the rest, and one limit covers them all.
/// Notes that race may be lost, which only delays a decision. Shares are counted exactly.
class alignas(kCacheLine) Surges {
 public:
  static constexpr std::size_t kMostKept = 64 * kMiB;
  static constexpr std::size_t kRoomPerRegret = 8;
  /// Shares change in steps, so that this is seldom written.
  static constexpr std::size_t kStep = kMiB;

  /// The free bytes that may be kept for the next surge.
  std::size_t room() const { return room_.load(std::memory_order_relaxed); }
  /// Whether zones still have shares of room that has gone.
  bool is_overdrawn() const { return shared_out() > room(); }

  /// What is kept already is taken to be kept by glibc too, so as much again may be freed in order.
  void note_scattered(std::size_t bytes) {
    publish(evidence_, std::min(evidence() + bytes, std::max(kFirstEvidence, shared_out())));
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

  /// Zones forget their shares too.
  void start_in_child() {
    end();
    publish(shared_out_, 0);
  }

  /// Exchanges a zone's `share` of the room for one that covers `idle` bytes, as far as it can.
  std::size_t renew(std::size_t share, std::size_t idle) {
    if (share == 0 && room() == 0) return 0;
    std::size_t all = shared_out();
    for (;;) {
      const std::size_t renewed =
          std::min(align_up(idle, kStep), minus_or_zero(room(), all - share));
      if (renewed == share || shared_out_.compare_exchange_weak(all, all - share + renewed,
                                                                std::memory_order_relaxed)) {
        return renewed;
      }
    }
  }

 private:
  static constexpr std::size_t kFirstEvidence = 4 * kMiB;

  std::size_t shared_out() const { return shared_out_.load(std::memory_order_relaxed); }
  std::size_t evidence() const { return evidence_.load(std::memory_order_relaxed); }

  std::atomic<std::size_t> evidence_{0};
  std::atomic<std::size_t> room_{0};
  std::atomic<std::size_t> shared_out_{0};
};

}  // namespace quarry
