#include "run.hpp"

#include "page_heap.hpp"

namespace quarry {

Run* Run::create(Span span, unsigned size_class) {
  Run* run = new (span.end - sizeof(Run)) Run;
  run->lease = span.lease;
  run->yard = span.yard;
  run->size_class = static_cast<std::uint8_t>(size_class);
  run->granules = static_cast<std::uint8_t>(span.size() / kGranule);
  run->capacity = static_cast<std::int32_t>((span.size() - sizeof(Run)) / run->block_size());
  run->rewind();
  return run;
}

void Run::rewind() {
  zeroed = false;
  carved = uses(Idea::bump) ? 0 : capacity;
  free = FreeList::of_all(carved_range(), block_size());
}

void Run::assign_to(Heap* heap, std::uint32_t heap_id) {
  owner.store(heap, std::memory_order_release);
  address_map.set_all(range(), [kind = size_class, heap_id](std::size_t following) {
    return Label::in_run(kind, heap_id, following);
  });
}

void Run::give_back(Cause cause) {
  address_map.set_all(range(), [](std::size_t /*following*/) { return Label(); });
  page_heap.give(span(), cause);
}

void Run::reclaim(FreeList lent) {
  if (!lent_in_order) return lent.for_each([this](void* block) { push(block); });
  const Range unused{static_cast<char*>(lent.first()), carved_range().end};
  const auto blocks = static_cast<std::int32_t>(unused.size() / block_size());
  carved -= blocks;
  used -= blocks;
}

void Run::prefetch() {
  const Range blocks = carved_range();
  for (char* line = blocks.begin; line < blocks.end; line += kCacheLine)
    __builtin_prefetch(line, 1);
}

bool Run::is_carved(void* block) {
  const Range before{range().begin, static_cast<char*>(block)};
  return before.begin <= before.end && before.end < carved_range().end &&
         before.size() % block_size() == 0;
}

void Run::verify() {
  std::int32_t blocks = used;
  free.for_each([&](void* block) {
    ++blocks;
    QUARRY_ASSERT(blocks <= capacity && is_carved(block));
  });
  for (char* block = range().begin; hollow != 0 && block < carved_range().end;
       block += block_size()) {
    if (starts_in_hollow(block)) ++blocks;
  }
  QUARRY_ASSERT(blocks == carved);
  for (char* granule = range().begin; granule < range().end; granule += kGranule) {
    const Label label = address_map.at(granule);
    QUARRY_ASSERT(label.kind() == size_class && of(granule, label) == this);
  }
}

}  // namespace quarry
