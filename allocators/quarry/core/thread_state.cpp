#include "thread_state.hpp"

#include <pthread.h>

#include "allocator.hpp"
#include "page_heap.hpp"

namespace quarry {
namespace {

/// The C library frees a few blocks after a thread's destructors have run. A heap adopted that
/// late would never be retired, so a thread that has only freed gets one after this many.
constexpr unsigned kFreesBeforeAdopting = 64;

constinit Heap no_heap{0};
QUARRY_THREAD_LOCAL bool exiting = false;
QUARRY_THREAD_LOCAL unsigned frees_without_heap = 0;
QUARRY_THREAD_LOCAL void* last_freed_without_heap = nullptr;
/// A thread that begins by freeing has often taken over the work of that heap's thread.
QUARRY_THREAD_LOCAL Heap* last_freed_into = nullptr;

pthread_key_t exit_key;
constinit std::atomic<bool> exit_key_made{false};

// The key's value only asks for this call. The thread may have changed heaps since it was set.
void on_thread_exit(void* /*value*/) {
  exiting = true;
  frees_without_heap = 0;
  Heap* heap = own_heap();
  thread_heap = &no_heap;
  if (heap != nullptr) roster.retire(*heap);
}

// A later destructor that allocates gets a heap too. Setting the key asks for another round.
bool adopt_for_thread() {
  Heap* heap = roster.adopt(exiting, std::exchange(last_freed_into, nullptr));
  if (heap == nullptr) return false;
  thread_heap = heap;  // First, because pthread_setspecific may allocate.
  if (exit_key_made.load(std::memory_order_acquire)) pthread_setspecific(exit_key, heap);
  return true;
}

void give_up_own_heap() { roster.give_up(*std::exchange(thread_heap, &no_heap)); }

/// Calls `work(heap)` inside the calling thread's heap. False means that it has none and that
/// memory ran out.
template <typename Work>
bool visit_own_heap(Work work) {
  while (!thread_heap->enter()) {
    thread_heap->leave();
    if (own_heap() == nullptr) {
      if (!adopt_for_thread()) return false;
    } else if (!roster.wake(*thread_heap)) {
      give_up_own_heap();
    }
  }
  Heap& heap = *thread_heap;
  work(heap);
  const std::size_t stock = heap.take_stock_to_report();
  heap.leave();
  if (stock != 0) roster.note_stock(stock);
  return true;
}

void before_fork() { page_heap.before_fork(); }

// In a grown heap each class has pages of its own, and the child would copy one for each that it
// used. A new heap packs its first blocks together.
void after_fork_in_child() {
  roster.start_in_child();
  const bool grown = page_heap.start_in_child();
  if (own_heap() != nullptr && (grown || !roster.wake(*thread_heap))) give_up_own_heap();
  frees_without_heap = 0;
}

// Allocation does not depend on this having run: the dynamic loader comes first.
[[gnu::constructor(101)]] void register_handlers() {
  exit_key_made.store(pthread_key_create(&exit_key, on_thread_exit) == 0,
                      std::memory_order_release);
  pthread_atfork(before_fork, nullptr, after_fork_in_child);
  os::prepare_barrier();
}

}  // namespace

QUARRY_THREAD_LOCAL Heap* thread_heap = &no_heap;

Heap* own_heap() { return thread_heap == &no_heap ? nullptr : thread_heap; }

void* allocate_in_class(unsigned size_class) {
  void* block = nullptr;
  visit_own_heap([&](Heap& heap) { block = heap.allocate(size_class); });
  return block;
}

void* allocate_zeroed_in_class(std::size_t size) {
  void* block = nullptr;
  visit_own_heap([&](Heap& heap) { block = heap.allocate_zeroed(class_of(size), size); });
  return block;
}

void deallocate_in_class(void* block, Label label) {
  // A second free must go the way of the first, which is where it is noticed.
  const bool adopts =
      frees_without_heap >= kFreesBeforeAdopting && block != last_freed_without_heap;
  // If the heap was resting, the run may have changed hands since its label was read.
  const auto free_it = [&](Heap& heap) { heap.deallocate(block, address_map.at(block)); };
  if ((own_heap() != nullptr || adopts) && visit_own_heap(free_it)) return;
  ++frees_without_heap;
  last_freed_without_heap = block;
  last_freed_into = &Heap::deallocate_without_heap(block, label);
  roster.note_stock(class_size(label.kind()));
}

void verify_own_heap() {
  if (own_heap() != nullptr) visit_own_heap([](Heap& heap) { heap.verify(); });
}

}  // namespace quarry
