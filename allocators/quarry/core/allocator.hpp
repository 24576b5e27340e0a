// Quarry as plain functions. They keep glibc's rules: null and ENOMEM on failure, errno otherwise
// untouched, and a distinct block for size zero.
#pragma once

#include <sys/single_threaded.h>

#include "heap.hpp"
#include "meter.hpp"

namespace quarry {

/// Never null: a thread without a heap points at an empty one, whose gate never opens.
QUARRY_HIDDEN extern QUARRY_THREAD_LOCAL Heap* thread_heap;

/// With no other thread there is nobody to keep out, and a resting heap is safe to use: it has
/// nothing to give without a slower call, which wakes it.
inline bool is_alone() { return __libc_single_threaded != 0; }

void* allocate_slowly(std::size_t size) noexcept;
void deallocate_slowly(void* block, Label label) noexcept;

/// Null means that `allocate_slowly` must be called.
[[gnu::always_inline]] inline void* try_allocate(std::size_t size) noexcept {
  meter::note_call();
  if (size > kMaxClassBlock) [[unlikely]] {
    return nullptr;
  }
  Heap* heap = thread_heap;
  if (is_alone()) return heap->try_allocate(tabled_class_of(size));
  void* block = heap->try_allocate(heap->enter().admit(tabled_class_of(size)));
  heap->leave();
  return block;
}

[[gnu::always_inline]] inline void* allocate(std::size_t size) noexcept {
  void* block = try_allocate(size);
  return block != nullptr ? block : allocate_slowly(size);
}

[[gnu::always_inline]] inline void deallocate(void* block) noexcept {
  meter::note_call();
  const Label label = address_map.at(block);
  const bool by_header = !uses(Idea::class_map) && label.is_in_run();
  const std::uint8_t kind = by_header ? Run::of(block, label)->size_class : label.kind();
  Heap* heap = thread_heap;
  if (is_alone()) {
    if (heap->try_deallocate(block, label, kind, false, [] {})) return;
  } else {
    const auto leave = [heap] { heap->leave(); };
    const std::size_t admitted = heap->enter().admit(kind);
    const bool goes_home = heap->must_go_home(label, admitted);
    if (heap->try_deallocate(block, label, admitted, goes_home, leave)) return;
    leave();
  }
  deallocate_slowly(block, label);
}

void* allocate_zeroed(std::size_t size) noexcept;
/// `alignment` must be a power of two.
void* allocate_aligned(std::size_t size, std::size_t alignment) noexcept;
void* reallocate(void* block, std::size_t size) noexcept;
std::size_t usable_size(void* block) noexcept;

/// Gives back what every thread caches, and all free pages; true if there were any.
bool trim() noexcept;
/// Blocks cached by a thread that is inside Quarry at this moment count as in use.
Totals totals() noexcept;
/// In a checked build, asserts the invariants of the calling thread's heap and of the page heap.
void verify() noexcept;

}  // namespace quarry
