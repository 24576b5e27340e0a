// The policies that keep memory for work that is repeated.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <array>
#include <numeric>
#include <span>
#include <vector>

#include "core/policy/pins.hpp"
#include "core/policy/surges.hpp"

namespace quarry {
namespace {

TEST(QuarrySurges, RoomTakesBothScatteredFreesAndRegret) {
  Surges surges;
  surges.note_regret(kMiB);
  EXPECT_EQ(surges.room(), 0U);
  surges.note_scattered(kMiB);
  EXPECT_EQ(surges.room(), 0U);
  surges.note_regret(kMiB);
  EXPECT_EQ(surges.room(), Surges::kRoomPerRegret * kMiB);
  surges.note_regret(500 * kMiB);
  EXPECT_EQ(surges.room(), Surges::kMostKept);
}

TEST(QuarrySurges, AFewMebibytesOfOrderlyFreesEndIt) {
  Surges surges;
  surges.note_scattered(500 * kMiB);
  surges.note_regret(5 * kMiB);
  surges.note_orderly(kMiB);
  EXPECT_NE(surges.room(), 0U);
  surges.note_orderly(3 * kMiB);
  EXPECT_EQ(surges.room(), 0U);
}

TEST(QuarrySurges, AsMuchAsIsKeptMayBeFreedInOrder) {
  Surges surges;
  surges.note_scattered(kMiB);
  surges.note_regret(5 * kMiB);
  const std::size_t share = surges.renew(0, 20 * kMiB);
  surges.note_scattered(500 * kMiB);
  surges.note_orderly(19 * kMiB);
  EXPECT_FALSE(surges.is_overdrawn());
  surges.note_orderly(kMiB);
  EXPECT_TRUE(surges.is_overdrawn());
  EXPECT_EQ(surges.renew(share, 20 * kMiB), 0U);
  EXPECT_FALSE(surges.is_overdrawn());
}

RC_GTEST_PROP(QuarrySurges, ZonesShareOneLimit, (const std::vector<std::uint32_t>& steps)) {
  Surges surges;
  surges.note_scattered(kMiB);
  surges.note_regret(Surges::kMostKept);
  std::array<std::size_t, 5> shares{};
  for (const std::uint32_t step : steps) {
    std::size_t& share = shares[step % shares.size()];
    const std::size_t idle = step % (40 * kMiB);
    share = surges.renew(share, idle);
    const std::size_t all = std::reduce(shares.begin(), shares.end());
    RC_ASSERT(all <= Surges::kMostKept);
    RC_ASSERT(share < idle + Surges::kStep);
    RC_ASSERT(share >= idle || all == Surges::kMostKept);
  }
}

TEST(QuarryPins, RoomLastsOnlyWhileOneIsLive) {
  const char blocks[2]{};
  Pins pins;
  pins.note_taken(&blocks[0], 10 * kMiB, 0);
  pins.note_taken(&blocks[1], 11 * kMiB, 0);
  EXPECT_EQ(pins.room(), 0U);
  pins.note_regret(5 * kMiB);
  pins.note_freed(&blocks[0]);
  EXPECT_EQ(pins.room(), 5 * kMiB);
  pins.note_freed(&blocks[1]);
  EXPECT_EQ(pins.room(), 0U);
}

TEST(QuarryPins, AnOldBlockOrOneTakenFromAnEmptyHeapIsNone) {
  const char blocks[100]{};
  Pins pins;
  for (const char& block : blocks) pins.note_taken(&block, 10 * kMiB, 0);
  pins.note_regret(500 * kMiB);
  EXPECT_EQ(pins.room(), Pins::kMostKept);
  for (const char& block : std::span(blocks).subspan(1)) pins.note_freed(&block);
  pins.note_taken(&blocks[1], kMiB, 9 * kMiB);
  EXPECT_EQ(pins.room(), 0U);
}

}  // namespace
}  // namespace quarry
