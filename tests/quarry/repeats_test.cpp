// The policies that keep memory for work that is repeated.
#include <gtest/gtest.h>
#include <rapidcheck/gtest.h>

#include <array>
#include <numeric>
#include <vector>

#include "core/policy/repeats.hpp"

namespace quarry {
namespace {

TEST(QuarrySurges, RoomTakesBothScatteredFreesAndRegret) {
  Surges surges;
  surges.note_regret(kMiB);
  EXPECT_EQ(surges.room(), 0U);
  surges.note_scattered(kMiB, 0);
  EXPECT_EQ(surges.room(), 0U);
  surges.note_regret(kMiB);
  EXPECT_EQ(surges.room(), Surges::kRoomPerRegret * kMiB);
  surges.note_regret(500 * kMiB);
  EXPECT_EQ(surges.room(), Surges::kMostKept);
}

TEST(QuarrySurges, AFewMebibytesOfOrderlyFreesEndIt) {
  Surges surges;
  surges.note_scattered(500 * kMiB, 0);
  surges.note_regret(5 * kMiB);
  surges.note_orderly(kMiB);
  EXPECT_NE(surges.room(), 0U);
  surges.note_orderly(3 * kMiB);
  EXPECT_EQ(surges.room(), 0U);
}

TEST(QuarryRepeats, AsMuchAsIsKeptMayBeFreedInOrder) {
  Repeats repeats;
  repeats.note_scattered(kMiB);
  repeats.note_regret(5 * kMiB);
  const std::size_t share = repeats.renew(0, 20 * kMiB);
  repeats.note_scattered(500 * kMiB);
  repeats.surges.note_orderly(23 * kMiB);
  EXPECT_FALSE(repeats.is_overdrawn());
  repeats.surges.note_orderly(kMiB);
  EXPECT_TRUE(repeats.is_overdrawn());
  EXPECT_EQ(repeats.renew(share, 20 * kMiB), 0U);
  EXPECT_FALSE(repeats.is_overdrawn());
}

RC_GTEST_PROP(QuarryRepeats, ZonesShareOneLimit, (const std::vector<std::uint32_t>& steps)) {
  Repeats repeats;
  repeats.note_scattered(kMiB);
  repeats.note_regret(Surges::kMostKept);
  std::array<std::size_t, 5> shares{};
  for (const std::uint32_t step : steps) {
    std::size_t& share = shares[step % shares.size()];
    const std::size_t idle = step % (40 * kMiB);
    share = repeats.renew(share, idle);
    const std::size_t all = std::reduce(shares.begin(), shares.end());
    RC_ASSERT(all <= Surges::kMostKept);
    RC_ASSERT(share < idle + Repeats::kStep);
    RC_ASSERT(share >= idle || all == Surges::kMostKept);
  }
}

TEST(QuarryRepeats, APinFromBeforeASurgeDoesNotOutlastIt) {
  const char block{};
  Repeats repeats;
  repeats.note_regret(5 * kMiB);
  repeats.pins.note_in_use(0, 20 * kMiB);
  repeats.pins.note_taken(&block);
  repeats.pins.note_in_use(20 * kMiB, 0);
  EXPECT_NE(repeats.pins.room(), 0U);
  repeats.note_scattered(kMiB);
  repeats.note_regret(5 * kMiB);
  repeats.surges.end();
  EXPECT_EQ(repeats.renew(0, 20 * kMiB), 0U);
}

// Takes a block of a MiB for each element, and then frees all but one.
std::size_t room_with_one_left(std::size_t index, std::size_t missed) {
  const char blocks[40]{};
  Pins pins;
  pins.note_regret(missed);
  for (const char& block : blocks) {
    pins.note_in_use(0, kMiB);
    pins.note_taken(&block);
  }
  for (const char& block : blocks) {
    if (&block == blocks + index) continue;
    pins.note_in_use(kMiB, 0);
    pins.note_freed(&block);
  }
  return pins.room();
}

TEST(QuarryPins, OnlyALiveBlockFromNearThePeakKeepsRoom) {
  EXPECT_GE(room_with_one_left(39, 500 * kMiB), 39 * kMiB);
  EXPECT_LE(room_with_one_left(39, 500 * kMiB), 2 * 39 * kMiB);
  EXPECT_EQ(room_with_one_left(0, 500 * kMiB), 0U);
  EXPECT_EQ(room_with_one_left(40, 500 * kMiB), 0U);
}

TEST(QuarryPins, WhatIsKeptFollowsWhatHasBeenMissed) {
  EXPECT_EQ(room_with_one_left(39, 0), 0U);
  EXPECT_EQ(room_with_one_left(39, kMiB), Pins::kRoomPerRegret * kMiB);
}

}  // namespace
}  // namespace quarry
