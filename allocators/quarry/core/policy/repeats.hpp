// Memory that is kept for work that repeats.
//
// Giving it back and faulting it in again can take many times as long as the work. But with no
// background thread, what is kept after the last repeat is kept for good. So it is kept only once
// it has been missed, and only where glibc is likely to keep it too: see `Surges` and `Pins`.
#pragma once

#include "pins.hpp"
#include "surges.hpp"

namespace quarry {

/// All yards share one, so that what one learns serves the rest, and one limit covers them all.
class Repeats {
 public:
  /// Shares change in steps, so that their sum is seldom written.
  static constexpr std::size_t kStep = kMiB;

  Surges surges;
  Pins pins;

  void note_scattered(std::size_t bytes) { surges.note_scattered(bytes, shared_out()); }

  /// A surge needs no pins, and those from before it must not outlast it.
  void note_regret(std::size_t bytes) {
    surges.note_regret(bytes);
    surges.room() != 0 ? pins.end() : pins.note_regret(bytes);
  }

  /// Exchanges a zone's `share` of the room for one that covers `idle` bytes, as far as it can.
  std::size_t renew(std::size_t share, std::size_t idle) {
    const std::size_t limit = room();
    if (share == 0 && limit == 0) return 0;
    for (std::size_t all = shared_out();;) {
      const std::size_t renewed =
          std::min(align_up(idle, kStep), minus_or_zero(limit, all - share));
      if (renewed == share || shared_out_.compare_exchange_weak(all, all - share + renewed,
                                                                std::memory_order_relaxed)) {
        return renewed;
      }
    }
  }

  /// Whether zones still have shares of room that has gone.
  bool is_overdrawn() const { return shared_out() != 0 && shared_out() > room(); }

  void end() {
    surges.end();
    pins.end();
  }

  /// Zones forget their shares too.
  void start_in_child() {
    end();
    publish(shared_out_, 0);
  }

 private:
  std::size_t room() const { return align_down(std::max(surges.room(), pins.room()), kStep); }
  std::size_t shared_out() const { return shared_out_.load(std::memory_order_relaxed); }

  std::atomic<std::size_t> shared_out_{0};
};

}  // namespace quarry
