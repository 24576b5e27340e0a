// Free pages inside a run that still holds some blocks.
#include <algorithm>
#include <bitset>
#include <utility>

#include "page_heap.hpp"
#include "run.hpp"

namespace quarry {
namespace {

constexpr std::size_t kMostBlocks = 64 * kKiB / kSmallestBlock;

// The whole pages before the header. Pages are at least 4 KiB, so there are fewer than 64.
Range whole_pages_of(Run& run) {
  return Range{run.range().begin, reinterpret_cast<char*>(&run)}.aligned_to(os::page_size());
}

std::uint64_t page_bit(Range pages, const char* byte) {
  return std::uint64_t{1} << static_cast<std::size_t>(byte - pages.begin) / os::page_size();
}

}  // namespace

bool Run::starts_in_hollow(char* block) {
  const Range pages = whole_pages_of(*this);
  return pages.begin <= block && block < pages.end && (hollow & page_bit(pages, block)) != 0;
}

bool Run::hollow_out() {
  const std::size_t page = os::page_size();
  const std::size_t size = block_size();
  if (used == used_when_hollowed || free_bytes() < page) return false;
  used_when_hollowed = static_cast<std::uint16_t>(used);

  char* const first = range().begin;
  const auto index_of = [=](const void* byte) { return (address(byte) - address(first)) / size; };
  const std::size_t carved_blocks = static_cast<std::size_t>(carved);
  QUARRY_ASSERT(carved_blocks <= kMostBlocks);
  std::bitset<kMostBlocks> is_free;
  free.for_each([&](void* block) { is_free[index_of(block)] = true; });

  const Range pages = whole_pages_of(*this);
  const auto holds_nothing = [&](char* start) {
    const std::size_t last = std::min(index_of(start + page - 1) + 1, carved_blocks);
    for (std::size_t index = index_of(start); index < last; ++index) {
      if (!is_free[index] && !starts_in_hollow(first + index * size)) return false;
    }
    return true;
  };
  std::uint64_t emptied = 0;
  for (char* start = pages.begin; start < pages.end; start += page) {
    const std::uint64_t bit = page_bit(pages, start);
    if ((hollow & bit) == 0 && holds_nothing(start)) emptied |= bit;
  }
  if (emptied == 0) return false;

  hollow |= emptied;
  for (FreeList all = std::exchange(free, {}); !all.empty();) {
    if (char* block = static_cast<char*>(all.pop()); !starts_in_hollow(block)) free.push(block);
  }
  bool discarded = false;
  while (emptied != 0) {
    const int from = std::countr_zero(emptied);
    const int to = from + std::countr_one(emptied >> from);
    discarded |=
        page_heap.discard({{pages.begin + from * page, pages.begin + to * page}, lease, yard});
    emptied = emptied >> to << to;
  }
  return discarded;
}

void Run::fill_in() {
  used_when_hollowed = 0;
  if (hollow == 0) return;
  for (char* block = carved_range().end; block != range().begin;) {
    block -= block_size();
    if (starts_in_hollow(block)) free.push(block);
  }
  hollow = 0;
}

}  // namespace quarry
