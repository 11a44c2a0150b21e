#include "dialect/ops/Checked.h"
#include "dialect/ops/Integers.h"

#include <gtest/gtest.h>

namespace waiops::ops {
namespace {

struct Watchful : Integers<Watchful, Checked> {
  Checked literal(int64_t number) { return {number, inexact}; }
  bool inexact = false;
};

constexpr int64_t kLeast = kAnyInteger.lo;
constexpr Round kPlainModes[] = {Round::HalfUp, Round::HalfEven, Round::HalfAway, Round::Floor,
                                 Round::Trunc};

/// SPEC §3 as it is written, with room to form 2n + d.
int64_t exact(__int128 n, __int128 d, Round round) {
  auto floor = [](__int128 x, __int128 y) { return x / y - (x % y < 0 ? 1 : 0); };
  __int128 up = floor(2 * n + d, 2 * d);
  bool tie = (2 * n + d) % (2 * d) == 0;
  if (round == Round::Floor || round == Round::Trunc)
    return int64_t(round == Round::Floor ? floor(n, d) : n / d);
  bool down =
      tie && ((round == Round::HalfEven && up % 2 != 0) || (round == Round::HalfAway && n < 0));
  return int64_t(down ? up - 1 : up);
}

/// Both sides of the ties, the multiples and double rounding's thresholds, and the ends of 64 bits.
std::vector<int64_t> numeratorsFor(int64_t d) {
  std::vector<int64_t> all = {kLeast, kLeast + 1, kLargest - 1, kLargest};
  for (int halves = -5; halves <= 5; ++halves)
    for (int64_t nudge : {-(1 << 30), 0, 1 << 30})
      for (int step = -1; step <= 1; ++step)
        if (__int128 n = __int128{d} * halves / 2 + nudge + step; n >= kLeast && n <= kLargest)
          all.push_back(int64_t(n));
  return all;
}

TEST(Rounding, ShiftsAreExactAndNeverWrap) {
  Watchful a;
  for (int shift = 0; shift <= 62; ++shift) {
    int64_t d = int64_t{1} << shift;
    for (int64_t n : numeratorsFor(d)) {
      auto shifted = [&](Round round) {
        return int64_t(roundingShift(a, a.literal(n), a.literal(shift), round));
      };
      for (Round round : kPlainModes)
        ASSERT_EQ(shifted(round), exact(n, d, round)) << n << " >> " << shift << ", " << int(round);
      __int128 nudged = __int128{n} + (shift <= 31 ? 0 : n >= 0 ? 1 << 30 : -(1 << 30));
      ASSERT_EQ(shifted(Round::Double), exact(nudged, d, Round::HalfUp)) << n << " >> " << shift;
    }
  }
  EXPECT_FALSE(a.inexact);
}

TEST(Rounding, QuotientsAreExactAndNeverWrap) {
  Watchful a;
  for (int64_t d : std::initializer_list<int64_t>{1, 2, 3, 6, 7, 1 << 30, kLargest - 1, kLargest})
    for (int64_t n : numeratorsFor(d))
      for (Round round : kPlainModes)
        ASSERT_EQ(int64_t(roundedQuotient(a, a.literal(n), a.literal(d), round)),
                  exact(n, d, round))
            << n << " / " << d << ", " << int(round);
  EXPECT_FALSE(a.inexact);
}

TEST(Integers, SquareRootsRoundDown) {
  for (int64_t root : std::initializer_list<int64_t>{1, 2, 3, 46340, 46341, 94906267, 3037000499}) {
    EXPECT_EQ(floorSquareRoot(root * root), root);
    EXPECT_EQ(floorSquareRoot(root * root - 1), root - 1);
  }
  EXPECT_EQ(floorSquareRoot(kLargest), 3037000499);
}

TEST(Checked, ReportsEachStepWithNoExactResult) {
  auto fails = [](int64_t start, auto step) {
    bool failed = false;
    step(Checked(start, failed));
    return failed;
  };
  EXPECT_FALSE(fails(kLargest - 1, [](Checked x) { return x + 1; }));
  EXPECT_TRUE(fails(kLargest, [](Checked x) { return x + 1; }));
  EXPECT_TRUE(fails(kLeast, [](Checked x) { return x - 1; }));
  EXPECT_TRUE(fails(kLeast, [](Checked x) { return x * -1; }));
  EXPECT_FALSE(fails(-1, [](Checked x) { return x << 63; }));
  EXPECT_TRUE(fails(1, [](Checked x) { return x << 63; }));
  EXPECT_TRUE(fails(1, [](Checked x) { return x >> 64; }));
  EXPECT_TRUE(fails(0, [](Checked x) { return x / x; }));
  EXPECT_TRUE(fails(-1, [](Checked x) { return x % (x + 3); }));
}

} // namespace
} // namespace waiops::ops
