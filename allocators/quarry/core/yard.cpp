#include "yard.hpp"

#include <utility>

#include "mapping.hpp"

namespace quarry {
namespace {

/// Every yard writes to the one count of bytes in use, so each reports in steps.
constexpr std::size_t kReportStep = 256 * kKiB;

bool is_packed(Lease lease) { return lease == Lease::kPacked || lease == Lease::kGuest; }

/// The part of a span that is beyond what narrow blocks would take.
std::size_t risk_of(std::size_t size, std::size_t block_size) {
  return minus_or_zero(size, (block_size != 0 ? size / block_size : 1) * kMaxNarrowBlock);
}

std::size_t risk_of(Span span) {
  return span.lease == Lease::kGuest ? risk_of(span.size(), span.block_size) : 0;
}

}  // namespace

Yard::Yard(std::uint8_t id) : id_(id) {
  meter::begin(meter::Activity::kInYard);
  packed_.start_as_overflow();
  loose_.start_as_overflow();
}

bool Yard::try_claim() {
  if (!inbox_.try_claim()) return false;
  meter::begin(meter::Activity::kInYard);
  return true;
}

bool Yard::has_spare_for(const Request& request) const {
  const auto& spare = request.largest_block() <= kMaxNarrowBlock ? packed_spare_ : loose_spare_;
  return spare.load(std::memory_order_relaxed) >= request.least;
}

Grant Yard::take(const Request& request, Range& to_prefault) {
  if (!extents_.reserve()) return {};
  const std::size_t held_before = bytes_held();
  Grant grant;
  if (request.largest_block() <= kMaxNarrowBlock) {
    grant = packed_.take(request, to_prefault);
  } else if (loose_.spare() < request.size && admit_guest(request)) {
    grant = packed_.take(request, to_prefault);
    grant.lease = Lease::kGuest;
  } else {
    // Guests are in the packed zone's huge pages already, and one more is no greater a risk.
    if (request.largest_block() < kLargestGuest && on_huge_pages()) loose_.offer_first_bet();
    grant = loose_.take(request);
  }
  if (grant.empty()) return {};
  grant.yard = id_;
  grant.block_size = request.block_size;
  risked_on_guests_ += risk_of(grant);
  extents_.set_aside();
  report_in_use();
  if (request.is_block && grant.lease != Lease::kOneOff && repeats.pins.are_wanted()) {
    repeats.pins.note_taken(grant.begin);
  }
  grant.grew = bytes_held() > held_before;
  return grant;
}

void Yard::report_in_use() {
  const std::size_t now = align_down(packed_.in_use() + loose_.in_reusable_spans(), kReportStep);
  if (now != reported_in_use_) repeats.pins.note_in_use(std::exchange(reported_in_use_, now), now);
}

// A guest that grows is copied out, used or not, which frees its place for the next. One-offs must
// not pay that again and again, so their share of the allowance is never returned.
bool Yard::admit_guest(const Request& request, std::size_t risked_before) {
  const std::size_t added = risk_of(request.size, request.block_size) - risked_before;
  if (request.largest_block() >= kLargestGuest || risked_on_guests_ + added > kGuestAllowance ||
      !packed_.takes_guests()) {
    return false;
  }
  if (!LooseZone::is_one_off(request.largest_block())) return true;
  if (one_off_guests_ + added > kHugePage) return false;
  one_off_guests_ += added;
  return true;
}

void Yard::give(Span span, Cause cause) {
  const auto as_errand = [&](FreeList rest) {
    rest.push(new (span.begin) Errand{{}, span, cause});
    return rest;
  };
  if (!lost_) {
    if (inbox_.leave_or_claim(as_errand)) return;
    meter::begin(meter::Activity::kInYard);
    put_away(span, cause);
    let_go();
  } else if (span.lease == Lease::kMapped) {
    mapping::unmap(span);
  } else {
    os::purge(span.aligned_to(os::page_size()));
  }
}

void Yard::let_go() {
  for (;;) {
    packed_bytes_.store(packed_.in_use(), std::memory_order_relaxed);
    // The rest of the latest huge page is not spare: the yard's own threads are about to use it.
    publish(packed_spare_, packed_.idle() > kHugePage ? packed_.spare() : 0);
    publish(loose_spare_, loose_.spare());
    publish(keeps_for_repeats_, packed_.keeps_for_repeats() || loose_.keeps_for_repeats());
    if (inbox_.try_let_go()) return meter::end(meter::Activity::kInYard);
    inbox_.take().for_each([this](void* left) {
      const Errand errand = *static_cast<Errand*>(left);
      put_away(errand.span, errand.cause);
    });
  }
}

void Yard::put_away(Span span, Cause cause) {
  if (cause == Cause::kFreed) loose_.note_freed_block(span.size());
  if (span.lease == Lease::kMapped) {
    loose_.end_mapping(span);
    return mapping::unmap(span);
  }
  if (cause == Cause::kScattered) {
    repeats.note_scattered(span.size());
  } else if (cause != Cause::kUnused) {
    repeats.surges.note_orderly(span.size());
  }
  extents_.take_back();
  risked_on_guests_ -= risk_of(span);
  if (span.block_size == 0) repeats.pins.note_freed(span.begin);
  give_to_zone(span);
  report_in_use();
}

void Yard::give_to_zone(Span span) {
  if (is_packed(span.lease)) {
    packed_.give(span);
  } else {
    loose_.give(span);
  }
}

bool Yard::resize(Span span, std::size_t size) {
  if (!extents_.reserve()) return false;
  Span resized = span;
  resized.end = span.begin + size;
  if (size < span.size()) {
    give_to_zone({{resized.end, span.end}, span.lease});
  } else if (size > span.size()) {
    const bool extended = is_packed(span.lease) ? span.lease == Lease::kGuest &&
                                                      admit_guest({.size = size}, risk_of(span)) &&
                                                      packed_.extend(span, resized.end)
                                                : loose_.extend(span, resized.end);
    if (!extended) return false;
  }
  risked_on_guests_ += risk_of(resized) - risk_of(span);
  return true;
}

void Yard::will_discard(Span part) {
  if (is_packed(part.lease)) {
    packed_.will_release(part, false);
  } else {
    loose_.will_release(part, false);
  }
}

bool Yard::release_all(std::size_t least_unmapped) {
  const bool purged = packed_.release_all(least_unmapped);
  return loose_.release_all(least_unmapped) || purged;
}

bool Yard::is_due_for_review() const {
  return keeps_for_repeats() &&
         os::coarse_milliseconds() >=
             reviewed_at_.load(std::memory_order_relaxed) + Retention::kPeriodMilliseconds;
}

void Yard::review() {
  packed_.limit_dirty();
  loose_.limit_dirty({});
  reviewed_at_.store(os::coarse_milliseconds(), std::memory_order_relaxed);
}

void Yard::add_to(Totals& totals) const {
  totals.in_spans += bytes_in_use();
  totals.idle += idle();
  totals.in_mappings += loose_.in_mappings();
  totals.mappings += loose_.mappings();
}

void Yard::verify() const {
  packed_.verify();
  loose_.verify();
}

void Yard::start_in_child() {
  lost_ = !try_claim();
  if (lost_) return;
  packed_.start_in_child();
  loose_.start_in_child();
  let_go();
}

}  // namespace quarry
