#include "large_block.hpp"

#include <algorithm>
#include <cstring>

#include "page_heap.hpp"

namespace quarry::large_block {
namespace {

/// A span has one of the leases before this.
constexpr auto kLeases = static_cast<std::size_t>(Lease::kMapped);
constexpr std::size_t kLargestAlignment = LooseZone::kLargestSpan / 4;
static_assert((LooseZone::kLargestSpan / kGranule + 1) * kLeases * kMostYards <= Label::kMaxValue);

Span span_of(void* block, Label label) {
  if (label.kind() == kMapping) return mapping::span_of(block);
  char* begin = static_cast<char*>(block);
  const std::size_t terms = label.value() / kMostYards;
  return {{begin, begin + terms / kLeases * kGranule},
          static_cast<Lease>(terms % kLeases),
          static_cast<std::uint8_t>(label.value() % kMostYards)};
}

void* labelled(Span span) {
  const std::size_t terms = span.size() / kGranule * kLeases + static_cast<unsigned>(span.lease);
  address_map.set(span.begin, Label(kLargeBlock, terms * kMostYards + span.yard));
  return span.begin;
}

// Zeroes the part of a span that may have been used before.
void zero(const Grant& grant) {
  const Range used{grant.begin, grant.zero_from};
  const Range pages = used.aligned_to(os::page_size());
  if (!grant.thin || pages.empty() || !os::purge(pages)) {
    std::memset(used.begin, 0, used.size());
    return;
  }
  std::memset(used.begin, 0, Range{used.begin, pages.begin}.size());
  std::memset(pages.end, 0, Range{pages.end, used.end}.size());
}

bool is_zero(const char* bytes, std::size_t size) {
  return bytes[0] == 0 && std::memcmp(bytes, bytes + 1, size - 1) == 0;
}

Grant obtain(std::size_t size, std::size_t alignment, Fill fill) {
  if (size > LooseZone::kLargestSpan || alignment > kLargestAlignment) {
    char* begin = static_cast<char*>(mapping::allocate(size, alignment, fill));
    return {{{begin, begin != nullptr ? begin + size : nullptr}}, begin};
  }
  // Whole pages can be remapped, and a length that keeps the alignment leaves no gaps.
  alignment = std::max(alignment, size > kMaxClassBlock ? os::page_size() : kGranule);
  const std::size_t length = align_up(std::max<std::size_t>(size, 1), alignment);
  const Grant grant = page_heap.take({.size = length,
                                      .alignment = alignment,
                                      .demand = length <= kMaxClassBlock ? size : 0,
                                      .is_block = true});
  if (!grant.empty()) labelled(grant);
  return grant;
}

}  // namespace

void* allocate(std::size_t size, std::size_t alignment, Fill fill) {
  const Grant grant = obtain(size, alignment, fill);
  if (fill == Fill::kZero && !grant.empty()) zero(grant);
  return grant.begin;
}

void* allocate_copy(std::size_t size, Range contents) {
  constexpr std::size_t kPiece = 4 * kKiB;
  const Grant grant = obtain(size, kMinAlignment, Fill::kAny);
  if (grant.empty()) return nullptr;
  const auto source_of = [&](const char* to) { return contents.begin + (to - grant.begin); };
  char* const end = grant.begin + contents.size();
  char* uncopied = grant.begin;
  for (char* piece = grant.zero_from; piece < end;) {
    char* next = std::min(align_up(piece + 1, kPiece), end);
    if (is_zero(source_of(piece), Range{piece, next}.size())) {
      std::memcpy(uncopied, source_of(uncopied), Range{uncopied, piece}.size());
      uncopied = next;
    }
    piece = next;
  }
  std::memcpy(uncopied, source_of(uncopied), Range{uncopied, end}.size());
  return grant.begin;
}

bool starts_at(void* pointer, Label label) {
  if (label.kind() == kMapping) return address(pointer) % os::page_size() == 0;
  return label.kind() == kLargeBlock && address(pointer) % kGranule == 0;
}

void deallocate(void* block, Label label, Cause cause) {
  const Span span = span_of(block, label);
  if (span.lease == Lease::kMapped) {
    mapping::erase_labels(span.begin);
  } else {
    address_map.set(block, Label());
  }
  page_heap.give(span, cause);
}

std::size_t size_of(void* block, Label label) { return span_of(block, label).size(); }

// Mappings and one-offs stay where they are down to a page, since they may well grow again.
void* resize(void* block, Label label, std::size_t size) {
  const std::size_t page = os::page_size();
  if (label.kind() == kMapping) {
    return uses(Idea::remap) && size > page ? mapping::resize(block, size) : nullptr;
  }
  const Span span = span_of(block, label);
  const bool one_off = span.lease == Lease::kOneOff;
  if (size <= (one_off ? page : kMaxNarrowBlock)) return nullptr;
  if (size <= span.size() && span.size() <= with_room_to_grow(size)) return block;
  const std::size_t length = align_up(size, one_off ? page : kGranule);
  if (size <= LooseZone::kLargestSpan && page_heap.resize(span, length)) {
    return labelled({{span.begin, span.begin + length}, span.lease, span.yard});
  }
  const bool remaps = uses(Idea::remap) && one_off && size > span.size();
  return remaps ? mapping::grow_out_of_span(span, size) : nullptr;
}

}  // namespace quarry::large_block
