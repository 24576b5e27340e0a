// What each granule of the address space holds, so that blocks need no header.
#pragma once

#include <atomic>

#include "size_classes.hpp"

namespace quarry {

/// A label's kind is a size class or one of these.
enum Kind : unsigned {
  kOutsideHeap = 0,
  kLargeBlock = kLastClass + 1,
  kMapping,
  // Each zone has its own, so that neighbours from different zones do not merge.
  kPackedDirty,
  kPackedClean,
  kLooseDirty,
  kLooseClean,
  kKinds,
};

/// Every granule of a run is labelled. A large block labels its first, a mapping its first two, and
/// a free extent its first and last. All others are zero, so a stray pointer is known for one.
class Label {
 public:
  static constexpr std::uint32_t kMaxValue = (1U << 24) - 1;
  static constexpr std::uint32_t kMaxOwner = UINT16_MAX;
  static constexpr std::uint32_t kOwnerMask = kMaxOwner << 8;
  static constexpr std::size_t kMaxRunGranules = 256;

  constexpr Label() = default;
  /// `value` describes a large block or a mapping, or is a free extent's index.
  constexpr explicit Label(unsigned kind, std::size_t value = 0)
      : bits_(static_cast<std::uint32_t>(kind | value << 8)) {}

  static constexpr Label in_run(unsigned size_class, std::uint32_t owner, std::size_t following) {
    return Label(size_class, owner | following << 16);
  }

  std::uint8_t kind() const { return bits_ & 0xff; }
  bool is_in_run() const { return kind() - 1U < kLastClass; }
  std::uint32_t value() const { return bits_ >> 8; }
  std::uint32_t owner() const { return value() & kMaxOwner; }
  bool differs_from(Label other, std::uint32_t mask) const {
    return ((bits_ ^ other.bits_) & mask) != 0;
  }
  /// The bytes of the run that come after this granule.
  std::size_t following() const { return (bits_ >> 24) * kGranule; }
  /// A negative number that only the runs of one class in one heap share.
  std::int32_t class_and_owner() const { return static_cast<std::int32_t>(bits_ | 0xff000000); }

 private:
  friend class AddressMap;
  std::uint32_t bits_ = 0;
};

/// A two-level table. It reserves no heap addresses, so it works under an address-space limit.
class AddressMap {
 public:
  Label at(const void* pointer) const {
    const Leaf leaf = leaf_of(pointer);
    Label label;
    if (leaf != Leaf::kNone) [[likely]] {
      label.bits_ = std::atomic_ref(*slot_in(leaf, pointer)).load(std::memory_order_relaxed);
    }
    return label;
  }

  void set(const void* pointer, Label label) {
    std::atomic_ref(*slot_of(pointer)).store(label.bits_, std::memory_order_relaxed);
  }

  void set_ends(Range range, Label label) {
    set(range.begin, label);
    set(range.end - 1, label);
  }

  /// Gives each granule of `range` the label `label_for(granules that follow it)`.
  template <typename LabelFor>
  void set_all(Range range, LabelFor label_for) {
    std::uint32_t* slot = slot_of(range.begin);
    const bool in_one_leaf = leaf_of(range.begin) == leaf_of(range.end - 1);
    for (std::size_t following = range.size() / kGranule; following-- > 0;) {
      if (in_one_leaf) [[likely]] {
        std::atomic_ref(*slot++).store(label_for(following).bits_, std::memory_order_relaxed);
      } else {
        set(range.end - 1 - following * kGranule, label_for(following));
      }
    }
  }

  /// Memory for one leaf, which goes back unless the map takes it.
  class SpareLeaf {
   public:
    SpareLeaf();
    ~SpareLeaf();
    SpareLeaf(const SpareLeaf&) = delete;
    SpareLeaf& operator=(const SpareLeaf&) = delete;
    bool exists() const { return leaf_ != nullptr; }

   private:
    friend class AddressMap;
    char* leaf_;
  };

  /// Makes room for the labels of `range`.
  bool cover(Range range);
  void cover_with(SpareLeaf& spare, const void* pointer);
  /// Gives back the pages that hold only labels of `range`, none of which may be needed.
  void forget(Range range);

 private:
  static constexpr std::size_t kLeafCovers = std::size_t{1} << 31;
  static constexpr std::size_t kLeafBytes = kLeafCovers / kGranule * sizeof(Label);
  static constexpr std::size_t kLeaves = (std::size_t{1} << kAddressBits) / kLeafCovers;

  /// One byte past where the label of address 0 would be, which saves `free` a mask.
  enum class Leaf : std::uintptr_t { kNone };

  static std::uintptr_t offset_of(const void* pointer) {
    return address(pointer) / kGranule * sizeof(Label) - 1;
  }
  static std::uint32_t* slot_in(Leaf leaf, const void* pointer) {
    return reinterpret_cast<std::uint32_t*>(static_cast<std::uintptr_t>(leaf) + offset_of(pointer));
  }
  Leaf leaf_of(const void* pointer) const {
    return leaves_[address(pointer) / kLeafCovers].load(std::memory_order_acquire);
  }
  std::uint32_t* slot_of(const void* pointer) const { return slot_in(leaf_of(pointer), pointer); }

  std::atomic<Leaf> leaves_[kLeaves]{};
};

QUARRY_HIDDEN extern constinit AddressMap address_map;

}  // namespace quarry
