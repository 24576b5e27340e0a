#include "mapping.hpp"

#include <algorithm>

#include "page_heap.hpp"

namespace quarry::mapping {
namespace {

constexpr std::size_t kLongestMapping = std::size_t{1} << 46;
// The labels of the first two granules hold the block's length and its yard, as two digits.
constexpr std::size_t kDigit = Label::kMaxValue + 1;

// Recent kernels keep the huge pages of a mapping whole if it is a whole number of them.
std::size_t length_for(std::size_t size) {
  return align_up(size, size >= kHugePage ? kHugePage : os::page_size());
}

Range whole(Range block) { return {block.begin, block.begin + length_for(block.size())}; }

void* labelled(Range block, std::uint8_t yard) {
  const std::size_t digits = block.size() / kGranule * kMostYards + yard;
  address_map.set(block.begin, Label(kMapping, digits % kDigit));
  address_map.set(block.begin + kGranule, Label(kMapping, digits / kDigit));
  return block.begin;
}

// Another thread may map the old addresses as soon as they are free, so the labels go first. A move
// cannot be undone, so the room for the new ones is found first too.
char* move_pages(Range mapped, std::size_t length) {
  AddressMap::SpareLeaf spare;
  if (!spare.exists()) return nullptr;
  const Label labels[] = {address_map.at(mapped.begin), address_map.at(mapped.begin + kGranule)};
  erase_labels(mapped.begin);
  char* begin = os::remap(mapped, length, os::Move::kMay);
  if (begin != nullptr) {
    address_map.cover_with(spare, begin);
  } else {
    address_map.set(mapped.begin, labels[0]);
    address_map.set(mapped.begin + kGranule, labels[1]);
  }
  return begin;
}

// `mapped` holds `old`.
void* grow(Range mapped, Span old, std::size_t size) {
  const std::size_t length = length_for(size);
  char* begin =
      length == mapped.size() ? mapped.begin : os::remap(mapped, length, os::Move::kNever);
  if (begin == nullptr) begin = move_pages(mapped, length);
  if (begin == nullptr) return nullptr;
  const Range block{begin, begin + size};
  page_heap.in_loose_zone(old.yard, [&](LooseZone& zone) {
    zone.grow_mapping(block, old.size(), whole(block).end, true);
  });
  return labelled(block, old.yard);
}

void* shrink(Span block, std::size_t size) {
  const Range kept{block.begin, block.begin + size};
  page_heap.in_loose_zone(block.yard, [&](LooseZone& zone) {
    zone.shrink_mapping({kept.end, block.end});
  });
  // Where the kernel refuses to split a mapping, the pages go back and the addresses are lost.
  const bool unmapped = os::unmap({whole(kept).end, whole(block).end});
  os::purge({kept.end, unmapped ? whole(kept).end : whole(block).end});
  return labelled(kept, block.yard);
}

}  // namespace

void* allocate(std::size_t size, std::size_t alignment, Fill fill) {
  if (size > kLongestMapping) return nullptr;
  size = align_up(std::max<std::size_t>(size, 1), os::page_size());
  const std::size_t length = length_for(size);
  char* begin =
      os::map(length, os::Pages::kSmall, std::max(alignment, size >= kHugePage ? kHugePage : 1));
  if (begin == nullptr) return nullptr;
  if (!address_map.cover({begin, begin + kGranule})) {
    os::unmap({begin, begin + length});
    return nullptr;
  }
  const Range block{begin, begin + size};
  return labelled(block, page_heap.in_any_loose_zone([&](LooseZone& zone) {
    // A zeroed table this large is the block most likely to stay sparse.
    zone.grow_mapping(block, 0, begin + length, fill == Fill::kAny);
  }));
}

Span span_of(void* block) {
  char* begin = static_cast<char*>(block);
  const std::size_t digits =
      address_map.at(begin).value() + address_map.at(begin + kGranule).value() * kDigit;
  return {{begin, begin + digits / kMostYards * kGranule},
          Lease::kMapped,
          static_cast<std::uint8_t>(digits % kMostYards)};
}

void erase_labels(char* block) { address_map.set_ends({block, block + 2 * kGranule}, Label()); }

void unmap(Range block) {
  if (!os::unmap(whole(block))) os::purge(whole(block));
}

void* resize(void* block, std::size_t size) {
  if (size > kLongestMapping) return nullptr;
  size = align_up(size, os::page_size());
  const Span old = span_of(block);
  if (size <= old.size()) return size == old.size() ? block : shrink(old, size);
  if (size > whole(old).size()) {
    page_heap.in_loose_zone(old.yard, [&](LooseZone& zone) { zone.will_move(whole(old)); });
  }
  return grow(whole(old), old, size);
}

void* grow_out_of_span(Span span, std::size_t size) {
  if (size > kLongestMapping) return nullptr;
  page_heap.in_loose_zone(span.yard, [&](LooseZone& zone) { zone.detach(span); });
  void* block = grow(span, span, align_up(size, os::page_size()));
  if (block == nullptr) {
    page_heap.in_loose_zone(span.yard, [&](LooseZone& zone) { zone.attach(span); });
  }
  return block;
}

}  // namespace quarry::mapping
