#include <gtest/gtest.h>

#include "core/policy/cache_limits.hpp"
#include "core/policy/growth.hpp"
#include "core/policy/largest_block.hpp"
#include "core/policy/retention.hpp"
#include "core/policy/thinness.hpp"
#include "core/policy/tide.hpp"
#include "core/size_classes.hpp"

namespace quarry {
namespace {

TEST(QuarryClasses, EverySizeGetsTheSmallestClassThatHoldsIt) {
  for (std::size_t size = 1; size <= kMaxClassBlock; ++size) {
    const unsigned size_class = class_of(size);
    ASSERT_GE(class_size(size_class), size);
    ASSERT_LT(class_size(size_class - 1), size);
    ASSERT_LE(class_size(size_class) - size, std::max<std::size_t>(15, size / 8));
    ASSERT_EQ(tabled_class_of(size), size_class);
  }
}

TEST(QuarryClasses, OnlyTheSmallestIsLessAligned) {
  EXPECT_EQ(class_size(class_of(0)), 8U);
  for (std::size_t size = 9; size <= kMaxClassBlock; ++size) {
    ASSERT_EQ(class_size(class_of(size)) % 16, 0U);
  }
}

TEST(QuarryClasses, RoundingToAClassKeepsAlignment) {
  for (std::size_t alignment = kSmallestBlock; alignment <= kGranule; alignment *= 2) {
    for (std::size_t size = alignment; size <= kMaxClassBlock; size += alignment) {
      ASSERT_EQ(class_size(class_of(size)) % alignment, 0U);
    }
  }
}

TEST(QuarryGrowth, HugePagesWaitForDemandThatLasts) {
  Growth growth;
  for (int burst = 0; burst < 100; ++burst) {
    growth.note_demand(Growth::kHugeAt - 1);
    EXPECT_FALSE(growth.moves_to_huge_pages(false));
    EXPECT_LE(growth.ahead(kMiB), Growth::kMostAhead);
    growth.note_return(Growth::kHugeAt - 1);
  }
  growth.note_demand(Growth::kHugeAt);
  EXPECT_TRUE(growth.moves_to_huge_pages(false));
  EXPECT_TRUE(growth.earned_huge_pages());
}

TEST(QuarryGrowth, AChildFaultsNothingAheadUntilItOutweighsAHugePage) {
  Growth growth;
  growth.moves_to_huge_pages(true);
  growth.start_in_child();
  growth.note_demand(2 * kHugePage);
  EXPECT_FALSE(growth.moves_to_huge_pages(false) || growth.may_fault_ahead());
  growth.note_demand(Growth::kHugeAtInChild);
  EXPECT_TRUE(growth.moves_to_huge_pages(false) && growth.may_fault_ahead());
}

class QuarryRetention : public testing::Test {
 protected:
  static constexpr std::size_t kFloor = 4 * kMiB;

  void SetUp() override { kept_of(0); }

  std::size_t kept_of(std::size_t idle, std::size_t allowance = 0) {
    return retention_.bytes_to_keep(idle, allowance, [this] { return now_; });
  }

  Retention retention_{kFloor};
  std::uint64_t now_ = 5000;
};

TEST_F(QuarryRetention, GivesBackWhatExceedsTheAllowanceHoweverOftenItIsAskedForAgain) {
  for (int burst = 0; burst < 100; ++burst) {
    EXPECT_EQ(kept_of(7 * kMiB, 10 * kMiB), 7 * kMiB);
    EXPECT_EQ(kept_of(500 * kMiB, 10 * kMiB), kFloor + 10 * kMiB);
    retention_.note_growth(500 * kMiB);
  }
}

TEST_F(QuarryRetention, GivesBackOnlyWhatLayIdleForAWholePeriod) {
  EXPECT_EQ(kept_of(8 * kMiB, 99 * kMiB), 8 * kMiB);
  kept_of(2 * kMiB);
  now_ += Retention::kPeriodMilliseconds;
  EXPECT_EQ(kept_of(8 * kMiB, 99 * kMiB), 6 * kMiB);
  now_ += Retention::kPeriodMilliseconds;
  EXPECT_EQ(kept_of(6 * kMiB, 99 * kMiB), kFloor);
}

TEST_F(QuarryRetention, AChildKeepsWhatItSharesAndEarnsItsOwnFloor) {
  retention_.start_in_child(3 * kMiB);
  EXPECT_EQ(kept_of(3 * kMiB), 3 * kMiB);
  kept_of(0);
  EXPECT_EQ(kept_of(3 * kMiB), kFloor / Retention::kChildsShare);
  for (int burst = 0; burst < 100; ++burst) retention_.note_growth(8 * kMiB - kept_of(8 * kMiB));
  EXPECT_EQ(kept_of(8 * kMiB), kFloor);
}

TEST(QuarryTide, OnlyTheFallFromANewPeakEbbs) {
  Tide tide;
  const auto burst_ebbs = [&](std::size_t peak, std::size_t low) {
    tide.note_rise(peak);
    return tide.ebbs_at(low, kMiB, 99 * kMiB);
  };
  EXPECT_TRUE(burst_ebbs(10 * kMiB, 0));
  EXPECT_FALSE(burst_ebbs(10 * kMiB, 0));
  EXPECT_FALSE(burst_ebbs(12 * kMiB, 11 * kMiB));
  EXPECT_TRUE(burst_ebbs(12 * kMiB, 2 * kMiB));
}

TEST(QuarryOneOffs, AreLargerThanAnyBlockFreedSoFar) {
  OneOffs one_offs;
  EXPECT_FALSE(one_offs.includes(OneOffs::kLeast));
  EXPECT_TRUE(one_offs.includes(8 * kMiB));
  one_offs.note_freed(8 * kMiB);
  one_offs.note_freed(kMiB);
  EXPECT_FALSE(one_offs.includes(8 * kMiB));
  EXPECT_TRUE(one_offs.includes(8 * kMiB + 1));
}

TEST(QuarryLargestBlock, RoomIsKeptForOneAndForTwoOnlyOnceThatWasMissed) {
  LargestBlock largest;
  largest.note_freed(8 * kMiB);
  EXPECT_EQ(largest.room(8 * kMiB), 8 * kMiB);
  const auto room_after_missing = [&](std::size_t bytes) {
    largest.note_given_back(bytes);
    largest.note_growth();
    return largest.room(14 * kMiB);
  };
  EXPECT_EQ(room_after_missing(14 * kMiB), 0U);
  EXPECT_EQ(room_after_missing(14 * kMiB), 16 * kMiB);
  EXPECT_EQ(room_after_missing(100 * kMiB), 0U);
}

struct FaultingKernel {
  static inline bool resident = false;
  static inline std::size_t faulted = 0;
  static inline std::uint64_t now = 0;

  static bool is_resident(const char* /*page*/) { return resident; }
  static std::size_t faulted_bytes() { return faulted; }
  static std::uint64_t microseconds() { return now; }
};

TEST(QuarryThinness, AbsentPagesAreExcusedUntilFaultsMayHaveFilledThem) {
  static char memory[8 * kMiB];
  Thinness<FaultingKernel> thinness;
  FaultingKernel::resident = false;
  FaultingKernel::faulted = 100 * kMiB;
  EXPECT_TRUE(thinness.excuse({memory, memory + sizeof memory}));
  FaultingKernel::resident = true;
  EXPECT_FALSE(thinness.excuse({memory, memory + kMiB}));
  FaultingKernel::faulted += 3 * kMiB;
  FaultingKernel::now += 1000;
  thinness.recount();
  EXPECT_EQ(thinness.bytes(), 5 * kMiB);
}

TEST(QuarryCacheLimits, RaisingStaysWithinOneBudget) {
  CacheLimits limits;
  std::size_t added = 0;
  for (int round = 0; round < 10; ++round) {
    for (unsigned size_class = 1; size_class <= kLastClass; ++size_class) {
      const std::int32_t before = limits.of(size_class);
      const bool raised = limits.raise(size_class);
      const std::int32_t gained = limits.of(size_class) - before;
      ASSERT_EQ(raised, gained > 0);
      ASSERT_LE(limits.of(size_class), static_cast<std::int32_t>(CacheLimits::kMostBlocks));
      added += gained * class_size(size_class);
    }
  }
  EXPECT_LE(added, CacheLimits::kMostAddedBytes);
  EXPECT_GT(added, CacheLimits::kMostAddedBytes / 2);
}

TEST(QuarryGrowth, ALaterYardHasHugePagesOnlyWhileItCanFillOne) {
  Growth growth;
  growth.start_as_overflow();
  growth.note_demand(kMiB);
  EXPECT_FALSE(growth.moves_to_huge_pages(false));
  growth.note_demand(kMiB);
  EXPECT_TRUE(growth.moves_to_huge_pages(false));
  growth.note_return(kMiB);
  EXPECT_FALSE(growth.moves_to_huge_pages(false));
  EXPECT_FALSE(growth.earned_huge_pages());
}

}  // namespace
}  // namespace quarry
