// The only code that reads or writes a link in a freed block.
#pragma once

#include <bit>
#include <new>

#include "config.hpp"

namespace quarry {

[[noreturn]] inline void die_of_double_free() { die("double free"); }

/// The address of a freed block, or the end of a list, in the upper six bytes of a word. Below it
/// are a count and then a canary, which is the first byte that an overflow reaches.
class Link {
 public:
  static constexpr std::int32_t kOneCounted = 0x100;

  constexpr Link() = default;
  explicit Link(const void* block) : word_(address(block) << kLowBits | kCanary) {}

  bool operator==(const Link&) const = default;

  /// Rises by `kOneCounted` for each block that is counted, so it can be compared as it is.
  std::uintptr_t low_bits() const { return word_ & 0xffff; }
  /// A link to `block` with this one's count.
  Link redirected(const void* block) const { return Link(address(block) << kLowBits | low_bits()); }
  Link counting_one_more() const { return Link(word_ + kOneCounted); }

  void prefetch() const { __builtin_prefetch(reinterpret_cast<void*>(word_ >> kLowBits), 1); }

  /// Null at the end of a list.
  void* follow() const {
    if (uses(Idea::checks) && static_cast<std::uint8_t>(word_) != kCanary) [[unlikely]] {
      die("a freed block was overwritten, by an overflow or by use after free");
    }
    return reinterpret_cast<void*>(word_ >> kLowBits);
  }

 private:
  static constexpr unsigned kLowBits = 64 - kAddressBits;
  /// It is odd, so no pointer begins with it, and it never occurs in UTF-8.
  static constexpr std::uint8_t kCanary = 0xc1;

  explicit Link(std::uintptr_t word) : word_(word) {}

  std::uintptr_t word_ = kCanary;
};

static_assert(std::endian::native == std::endian::little);

/// Freed blocks, newest first. Each begins with the link to the next.
class FreeList {
 public:
  constexpr FreeList() = default;
  /// Takes over a list that another thread has released. Null is an empty one.
  explicit FreeList(void* first) : first_(first) {}

  /// Links the blocks of `size` bytes that fill `blocks`, in order.
  static FreeList of_all(Range blocks, std::size_t size) {
    if (blocks.empty()) return {};
    char* const last = blocks.end - size;
    for (char* block = blocks.begin; block != last; block += size) new (block) Link(block + size);
    new (last) Link();
    return FreeList(blocks.begin);
  }

  bool empty() const { return first_ == Link(); }
  /// Null if it is empty.
  void* first() const { return first_.follow(); }

  void prefetch_first() const { first_.prefetch(); }

  void refuse_if_newest(const void* block) const {
    if (uses(Idea::checks) && first_.redirected(block) == first_) [[unlikely]] {
      die_of_double_free();
    }
  }

  void push(void* block) {
    if (uses(Idea::checks) && Link(block) == first_) [[unlikely]] {
      die_of_double_free();
    }
    new (block) Link(first_);
    first_ = Link(block);
  }

  /// Links carry the count of the blocks that were pushed in this way, so `pop` keeps it for free.
  void push_counted(void* block) {
    const Link before = first_;
    refuse_if_newest(block);
    new (block) Link(before);
    first_ = before.redirected(block).counting_one_more();
  }
  std::int32_t counted() const { return scaled_count() / Link::kOneCounted; }
  std::int32_t scaled_count() const { return static_cast<std::int32_t>(first_.low_bits()); }

  /// Null if it is empty.
  void* pop() {
    void* block = first();
    if (block != nullptr) first_ = *static_cast<Link*>(block);
    return block;
  }

  /// Puts `rest` after `last`, which is this list's last block.
  void append(void* last, FreeList rest) const {
    rest.refuse_if_newest(first());
    new (last) Link(rest.first_);
  }

  template <typename Visit>
  void for_each(Visit visit) const {
    for (FreeList rest = *this; void* block = rest.pop();) visit(block);
  }

 private:
  Link first_;
};

}  // namespace quarry
