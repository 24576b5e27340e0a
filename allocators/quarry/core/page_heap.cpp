#include "page_heap.hpp"

namespace quarry {
namespace {

/// A thread stays with a later yard while that holds this much. Otherwise it goes back to the
/// first, so that memory is spread over no more yards than it must be.
constexpr std::size_t kWorthStaying = 2 * kHugePage;

/// Every pin is an extra visit to a yard, so they are this far apart unless the heap is growing.
constexpr std::size_t kPinSpacing = 256 * kKiB;

QUARRY_TABLE(extents) ExtentTable::Record first_records[8192];
constinit Yard first_yard{ExtentTable(first_records)};
QUARRY_THREAD_LOCAL Yard* later_yard = nullptr;
QUARRY_THREAD_LOCAL std::size_t bytes_since_pin = 0;
/// The size of block that this thread's last request grew the heap for, or 0.
QUARRY_THREAD_LOCAL std::size_t grew_for = 0;

Yard& usual_yard() { return later_yard != nullptr ? *later_yard : first_yard; }

bool claim_soon(Yard& yard) {
  return os::spin_briefly([&] { return yard.try_claim(); });
}

void review_unless_occupied(Yard& yard) {
  if (!yard.try_claim()) return;
  yard.review();
  yard.let_go();
}

}  // namespace

constinit PageHeap page_heap;

Yard* PageHeap::yard(unsigned id) {
  if (id == 0) return &first_yard;
  return id < kMostYards ? later_[id - 1].load(std::memory_order_acquire) : nullptr;
}

template <typename Wanted>
Yard* PageHeap::find(Wanted wanted) {
  for (unsigned id = 0; Yard* each = yard(id); ++id) {
    if (wanted(*each)) return each;
  }
  return nullptr;
}

template <typename Visit>
void PageHeap::for_each(Visit visit) {
  for (unsigned id = 0; Yard* each = yard(id); ++id) visit(*each);
}

template <typename Visit>
void PageHeap::wait_for_each(Visit visit) {
  for_each([&](Yard& each) { wait_for(each.id(), visit); });
}

// One yard must not take fresh memory while another has resident memory to spare. For a large block
// that would cost far more than a moment's spinning.
Yard* PageHeap::claim_for(const Request& request) {
  const bool large = request.largest_block() > kMaxClassBlock;
  const auto claims_spare = [&](Yard& each) {
    return each.has_spare_for(request) && (large ? claim_soon(each) : each.try_claim());
  };
  if (Yard& usual = usual_yard(); claims_spare(usual)) return &usual;
  Yard* spare = find(claims_spare);
  return spare != nullptr ? spare : claim_any();
}

Yard* PageHeap::claim_any() {
  Yard& usual = usual_yard();
  return usual.try_claim() ? &usual : claim_another();
}

[[gnu::noinline]] Yard* PageHeap::claim_another() {
  for (unsigned attempt = 0;; ++attempt) {
    if (Yard* free = find([](Yard& each) { return each.try_claim(); })) return free;
    const bool all_lost = find([](Yard& each) { return !each.is_lost(); }) == nullptr;
    if (Yard* made = make_yard(); made != nullptr || all_lost) return made;
    os::let_others_run(attempt);
  }
}

Yard* PageHeap::make_yard() {
  unsigned id = 1;
  while (yard(id) != nullptr) ++id;
  const std::size_t length = align_up(sizeof(Yard), os::page_size());
  char* memory = id < kMostYards ? os::map_table(length) : nullptr;
  if (memory == nullptr) return nullptr;
  Yard* made = new (memory) Yard(static_cast<std::uint8_t>(id));
  Yard* none = nullptr;
  if (later_[id - 1].compare_exchange_strong(none, made, std::memory_order_release)) return made;
  os::unmap({memory, memory + length});
  return nullptr;
}

Grant PageHeap::take(const Request& request) {
  Yard* chosen = claim_for(request);
  if (chosen == nullptr) return {};
  Range to_prefault;
  const Grant grant = chosen->take(request, to_prefault);
  const bool stays = chosen->bytes_held() >= kWorthStaying || first_yard.is_lost();
  later_yard = stays ? chosen : nullptr;
  chosen->let_go();
  os::prefault(to_prefault);
  grew_for = grant.grew ? request.largest_block() : 0;
  return grant;
}

void PageHeap::give(Span span, Cause cause) {
  yard(span.yard)->give(span, cause);
  if (!repeats.is_overdrawn()) return;
  for_each([](Yard& each) {
    if (each.keeps_for_repeats()) review_unless_occupied(each);
  });
}

bool PageHeap::resize(Span span, std::size_t size) {
  Yard& its = *yard(span.yard);
  if (!claim_soon(its)) return false;
  const bool resized = its.resize(span, size);
  its.let_go();
  return resized;
}

bool PageHeap::discard(Span part) {
  wait_for(part.yard, [&](Yard& its) { its.will_discard(part); });
  return os::purge(part);
}

bool PageHeap::release_all(std::size_t least_unmapped) {
  repeats.end();
  bool purged = false;
  wait_for_each([&](Yard& each) { purged |= each.release_all(least_unmapped); });
  return purged;
}

void PageHeap::review() {
  for_each([](Yard& each) {
    if (each.is_due_for_review()) review_unless_occupied(each);
  });
}

void PageHeap::end_surges() {
  repeats.surges.end();
  for_each([this](Yard& each) {
    if (each.keeps_for_repeats()) wait_for(each.id(), [](Yard& its) { its.review(); });
  });
}

Totals PageHeap::totals() {
  Totals totals;
  wait_for_each([&](Yard& each) { each.add_to(totals); });
  return totals;
}

void PageHeap::verify() {
  wait_for_each([](Yard& each) { each.verify(); });
}

// Rounding a block under a granule up to a span would waste too much.
bool PageHeap::wants_as_pin(std::size_t size) {
  if (size < kGranule || !repeats.pins.are_wanted()) return false;
  bytes_since_pin += size;
  // Only a block like those that fill the heap says anything about them.
  const bool fills_heap = size < 2 * grew_for && grew_for < 2 * size;
  if (!fills_heap && bytes_since_pin < kPinSpacing) return false;
  bytes_since_pin = 0;
  return true;
}

bool PageHeap::on_huge_pages() { return usual_yard().on_huge_pages(); }

std::size_t PageHeap::packed_bytes() {
  std::size_t bytes = 0;
  for_each([&](Yard& each) { bytes += each.packed_bytes(); });
  return bytes;
}

// Nothing is held across the fork, so it cannot deadlock with a thread that allocates under a lock.
void PageHeap::before_fork() {
  for_each([](Yard& each) {
    if (!claim_soon(each)) return;
    each.before_fork();
    each.let_go();
  });
}

bool PageHeap::start_in_child() {
  const bool had_grown = first_yard.has_grown();
  later_yard = nullptr;
  repeats.start_in_child();
  for_each([](Yard& each) { each.start_in_child(); });
  return had_grown;
}

}  // namespace quarry
