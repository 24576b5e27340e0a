// Two zones of memory, which one thread at a time works in. A yard chooses each span's zone.
#pragma once

#include "inbox.hpp"
#include "loose_zone.hpp"
#include "packed_zone.hpp"

namespace quarry {

/// Only the thread that has claimed a yard may call its member functions, except where they say.
class Yard {
 public:
  /// Wide spans may be guests in the packed zone, so that a program of a few MiB fills one huge
  /// page at a time and waits for no evidence. This is the most that they may leave unused there.
  static constexpr std::size_t kGuestAllowance = 3 * kMiB;
  static constexpr std::size_t kLargestGuest = kHugePage / 2;

  /// The first yard.
  constexpr explicit Yard(ExtentTable extents) : inbox_(Inbox::kUnheld), extents_(extents) {}
  /// A later yard, claimed by the caller. There may be many, so it keeps little that is unused.
  explicit Yard(std::uint8_t id);

  std::uint8_t id() const { return id_; }

  // Any thread may call these.
  bool try_claim();
  /// Gives the span back now, or leaves that to the thread that is in the yard.
  void give(Span span, Cause cause);
  bool on_huge_pages() const { return packed_.on_huge_pages(); }
  /// As of the last time that the yard was let go.
  std::size_t packed_bytes() const { return packed_bytes_.load(std::memory_order_relaxed); }
  bool keeps_for_repeats() const { return keeps_for_repeats_.load(std::memory_order_relaxed); }
  /// Whether it could serve the request from memory that is resident and would lie unused.
  bool has_spare_for(const Request& request) const;
  bool is_due_for_review() const;
  /// Whether a thread was in it when this process was forked. Nobody can claim it again.
  bool is_lost() const { return lost_; }

  void let_go();

  /// The caller faults in `to_prefault` once it has let go.
  Grant take(const Request& request, Range& to_prefault);
  bool resize(Span span, std::size_t size);
  void will_discard(Span part);
  LooseZone& loose_zone() { return loose_; }
  void review();
  bool release_all(std::size_t least_unmapped);

  bool has_grown() const { return packed_.has_grown(); }
  std::size_t bytes_in_use() const { return packed_.in_use() + loose_.in_use(); }
  std::size_t idle() const { return packed_.idle() + loose_.idle(); }
  std::size_t bytes_held() const { return bytes_in_use() + idle(); }
  void add_to(Totals& totals) const;
  void verify() const;

  void before_fork() {
    packed_.before_fork();
    loose_.before_fork();
  }
  /// For the child's only thread, which has not claimed the yard.
  void start_in_child();

 private:
  /// A span that was left in the inbox. It is written at the span's own start.
  struct Errand {
    Link next;
    Span span;
    Cause cause;
  };

  bool admit_guest(const Request& request, std::size_t risked_before = 0);
  void report_in_use();
  void put_away(Span span, Cause cause);
  void give_to_zone(Span span);

  alignas(kCacheLine) Inbox inbox_;
  std::atomic<std::size_t> packed_bytes_{0};
  std::size_t risked_on_guests_ = 0;
  std::size_t one_off_guests_ = 0;
  std::size_t reported_in_use_ = 0;
  ExtentTable extents_;
  PackedZone packed_{extents_};
  LooseZone loose_{extents_};

  // Every thread reads these, and they seldom change.
  alignas(kCacheLine) std::atomic<std::size_t> packed_spare_{0};
  std::atomic<std::size_t> loose_spare_{0};
  std::atomic<bool> keeps_for_repeats_{false};
  std::atomic<std::uint64_t> reviewed_at_{0};
  std::uint8_t id_ = 0;
  bool lost_ = false;
};

}  // namespace quarry
