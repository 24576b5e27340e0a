// What a class's cache does with the next freed block.
#pragma once

#include "address_map.hpp"
#include "free_list.hpp"

namespace quarry {

/// Either the number of freed blocks that an open cache may hold, or the mark of a shut one. They
/// share a word so that `free` needs one load, and one comparison to send a block straight to its
/// run.
class Room {
 public:
  /// For a class that is not in use. It takes no block and is not shut.
  constexpr Room() = default;

  static Room open(std::int32_t places) { return Room(places * Link::kOneCounted); }
  static Room shut(unsigned size_class, std::uint32_t owner) {
    return Room(Label::in_run(size_class, owner, 0).class_and_owner());
  }

  bool has_place_in(FreeList cache) const { return cache.scaled_count() < word_; }
  bool is_in_use() const { return word_ != 0; }
  bool is_shut() const { return word_ < 0; }
  /// Whether the cache is shut, and this block is in a run of the cache's own heap.
  bool is_shut_over(Label label) const { return word_ == label.class_and_owner(); }

 private:
  explicit Room(std::int32_t word) : word_(word) {}

  std::int32_t word_ = 0;
};

}  // namespace quarry
