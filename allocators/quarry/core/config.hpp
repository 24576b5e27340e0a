// What a build of Quarry can vary: its assertions, and one idea left out in order to measure it.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#ifndef QUARRY_CHECKED
#define QUARRY_CHECKED 0
#endif
#ifndef QUARRY_WITHOUT
#define QUARRY_WITHOUT nothing
#endif

// Hidden declarations let the compiler address globals directly, with no relocation at start-up.
#define QUARRY_HIDDEN __attribute__((visibility("hidden")))
#define QUARRY_EXPORT __attribute__((visibility("default")))
// Keeps sparse tables after the small variables, which can then share a single page.
#define QUARRY_TABLE(name) __attribute__((section(".bss.quarry_" #name))) constinit
#define QUARRY_THREAD_LOCAL __attribute__((tls_model("initial-exec"))) constinit thread_local

#define QUARRY_ASSERT(condition) \
  (::quarry::kChecked && !(condition) ? ::quarry::die("broken invariant: " #condition) : void())

namespace quarry {

inline constexpr bool kChecked = QUARRY_CHECKED;

/// Spelt as in the names of the libraries that leave them out.
enum class Idea {
  nothing,
  bump,
  small_runs,
  prefault,
  huge_pages,
  small_start,
  class_map,
  remap,
  cache,
  checks,
};

constexpr bool uses(Idea idea) { return idea != Idea::QUARRY_WITHOUT; }

inline constexpr std::size_t kKiB = 1024;
inline constexpr std::size_t kMiB = 1024 * kKiB;
inline constexpr std::size_t kCacheLine = 64;
/// Linux maps nothing above this unless it is asked to.
inline constexpr unsigned kAddressBits = 48;

/// The unit in which the heap is divided. It is smaller than a page so that classes share pages.
inline constexpr std::size_t kGranule = kKiB;

inline constexpr std::size_t kHugePage = 2 * kMiB;

/// A block up to this size is *narrow*. An allocator that writes a header beside each block has
/// most of a narrow block resident however little of it is used, so faulting it in risks nothing.
inline constexpr std::size_t kMaxNarrowBlock = 6 * kKiB;

void warn(const char* message) noexcept;
[[noreturn, gnu::cold]] void die(const char* reason) noexcept;

inline std::uintptr_t address(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer);
}

constexpr std::size_t align_up(std::size_t value, std::size_t power_of_two) {
  return (value + power_of_two - 1) & ~(power_of_two - 1);
}

constexpr std::size_t align_down(std::size_t value, std::size_t power_of_two) {
  return value & ~(power_of_two - 1);
}

constexpr std::size_t minus_or_zero(std::size_t value, std::size_t less) {
  return value > less ? value - less : 0;
}

inline char* align_up(char* pointer, std::size_t power_of_two) {
  return pointer + (-address(pointer) & (power_of_two - 1));
}

inline char* align_down(char* pointer, std::size_t power_of_two) {
  return pointer - (address(pointer) & (power_of_two - 1));
}

/// Stores a hint. One that has not changed is not written, which leaves its line in other caches.
template <typename T>
void publish(std::atomic<T>& hint, std::type_identity_t<T> value) {
  if (hint.load(std::memory_order_relaxed) != value) hint.store(value, std::memory_order_relaxed);
}

struct Range {
  char* begin = nullptr;
  char* end = nullptr;

  std::size_t size() const { return static_cast<std::size_t>(end - begin); }
  bool empty() const { return begin >= end; }
  bool overlaps(Range other) const {
    return !empty() && !other.empty() && begin < other.end && other.begin < end;
  }
  /// The largest part that starts and ends on a multiple of `unit`. It may be empty.
  Range aligned_to(std::size_t unit) const {
    return {align_up(begin, unit), align_down(end, unit)};
  }
};

}  // namespace quarry
