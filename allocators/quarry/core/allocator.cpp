// Sends each call to a class or to a large block, and keeps glibc's rules around them.
#include "allocator.hpp"

#include <cerrno>
#include <cstring>

#include "large_block.hpp"
#include "page_heap.hpp"
#include "thread_state.hpp"

namespace quarry {
namespace {

using large_block::Fill;

/// Makes an attempt, and if it fails, another after letting go of all that is free.
template <typename Attempt>
void* persist(Attempt attempt) {
  if (void* block = attempt()) return block;
  roster.rest_all(own_heap());
  page_heap.unmap_free_memory();
  void* block = attempt();
  if (block == nullptr) errno = ENOMEM;
  return block;
}

bool is_large(Label label) { return label.kind() == kLargeBlock || label.kind() == kMapping; }

Label label_of_live(void* block) {
  const Label label = address_map.at(block);
  if (!label.is_in_run() && !large_block::starts_at(block, label)) {
    die("double free, or a pointer that it did not allocate");
  }
  return label;
}

std::size_t size_of(void* block, Label label) {
  return is_large(label) ? large_block::size_of(block, label) : class_size(label.kind());
}

// A wide block that grows becomes a span, which may next grow in place.
void* grown_copy(Range contents, std::size_t size) {
  const std::size_t room =
      contents.size() < kHugePage ? large_block::with_room_to_grow(contents.size()) : 0;
  void* block = room > size ? large_block::allocate_copy(room, contents) : nullptr;
  if (block != nullptr) return block;
  return persist([=] { return large_block::allocate_copy(size, contents); });
}

void* copy(Range contents, std::size_t size) {
  if (size > contents.size() && contents.size() > kMaxNarrowBlock)
    return grown_copy(contents, size);
  void* block = allocate(size);
  return block == nullptr ? nullptr
                          : std::memcpy(block, contents.begin, std::min(size, contents.size()));
}

void* move(Range old, Label label, std::size_t size) {
  void* moved = copy(old, size);
  if (moved == nullptr) {
    if (size <= old.size()) return old.begin;
    // The failure gave addresses back, and remapping needs fewer of them than copying does.
    return is_large(label) ? large_block::resize(old.begin, label, size) : nullptr;
  }
  if (is_large(label)) {
    large_block::deallocate(old.begin, label, Cause::kUnused);
  } else {
    deallocate(old.begin);
  }
  return moved;
}

}  // namespace

[[gnu::noinline]] void* allocate_slowly(std::size_t size) noexcept {
  return persist([size] {
    return size <= kMaxClassBlock && !PageHeap::wants_as_pin(size)
               ? allocate_in_class(class_of(size))
               : large_block::allocate(size, kMinAlignment, Fill::kAny);
  });
}

[[gnu::noinline]] void deallocate_slowly(void* block, Label label) noexcept {
  if (label.is_in_run()) return deallocate_in_class(block, label);
  if (block != nullptr) large_block::deallocate(block, label_of_live(block), Cause::kFreed);
}

void* allocate_zeroed(std::size_t size) noexcept {
  if (size > kMaxClassBlock) {
    return persist([size] { return large_block::allocate(size, kMinAlignment, Fill::kZero); });
  }
  if (size > kMaxNarrowBlock) return persist([size] { return allocate_zeroed_in_class(size); });
  void* block = allocate(size);
  return block == nullptr ? nullptr : std::memset(block, 0, size);
}

void* allocate_aligned(std::size_t size, std::size_t alignment) noexcept {
  // Spans start on a granule, and a multiple of a power of two is in a class that is one too.
  if (alignment <= kGranule && size <= kMaxClassBlock) {
    return allocate(align_up(std::max(size, alignment), alignment));
  }
  return persist([=] { return large_block::allocate(size, alignment, Fill::kAny); });
}

void* reallocate(void* block, std::size_t size) noexcept {
  if (block == nullptr) return allocate(size);
  if (size == 0) {
    deallocate(block);
    return nullptr;
  }
  const Label label = label_of_live(block);
  if (is_large(label)) {
    if (void* resized = large_block::resize(block, label, size)) return resized;
  }
  const std::size_t old_size = size_of(block, label);
  if (size <= old_size && old_size <= 2 * size + kMinAlignment) return block;
  char* begin = static_cast<char*>(block);
  return move({begin, begin + old_size}, label, size);
}

std::size_t usable_size(void* block) noexcept {
  return block == nullptr ? 0 : size_of(block, label_of_live(block));
}

bool trim() noexcept {
  roster.rest_all(own_heap());
  const bool hollowed = roster.hollow_out_all();
  return page_heap.trim() || hollowed;
}

Totals totals() noexcept {
  roster.rest_all(own_heap());
  const std::size_t free_in_runs = roster.free_bytes_in_runs();
  Totals totals = page_heap.totals();
  totals.free_in_runs = std::min(free_in_runs, totals.in_spans);
  return totals;
}

void verify() noexcept {
  verify_own_heap();
  page_heap.verify();
}

}  // namespace quarry
