#include "dialect/check/Bounder.h"
#include "test/dialect/GraphText.h"

#include <random>

namespace waiops {
namespace {

using testing::ElementsAre;

Result<DerivedBounds> boundsOn(const ops::Operator &op, std::vector<Interval> operand) {
  std::vector<BoundsView> operands(2, operand);
  return deriveBounds(op, operands, std::ssize(operand));
}

TEST(Bounds, AreExactPast128Bits) {
  ops::Gram gram;
  gram.channels = 1;
  gram.positions = int64_t{1} << 32;
  EXPECT_THAT(verdict(boundsOn(gram, {{ops::kAnyInteger.lo, 0}})), // 2^158
              HasSubstr("[0, 365375409332725729550921208179070754913983135744]"));
}

TEST(Bounds, ANeedInAnyChannelComesBeforeAnOverflow) {
  ops::Mul mul;
  EXPECT_THAT(verdict(boundsOn(mul, {ops::kAnyInteger})), StartsWith("overflow at load:8"));
  EXPECT_THAT(verdict(boundsOn(ops::Div(), {ops::kPositive, {0, 1}})),
              StartsWith("unproven at load:8: channel 1"));
}

TEST(Bounds, ATableStepPast64BitsCountsOnlyWhereItIsReached) {
  const int64_t values[] = {0, 4, ops::kAnyInteger.lo};
  ops::Table table;
  table.frac = 1;
  table.values = {values};
  Result<DerivedBounds> near = boundsOn(table, {{0, 2}});
  ASSERT_EQ(verdict(near), "ok");
  EXPECT_THAT(near->result, ElementsAre(Interval{0, 8}));
  EXPECT_THAT(verdict(boundsOn(table, {{0, 3}})), StartsWith("overflow"));
}

TEST(Bounds, ATableGivesTheHullOfEveryRunOfEntries) {
  const int64_t values[] = {3, -1, 4, 1, -5, 9, 2, -6, 5, 3, 5};
  ops::Table table;
  table.values = {values};
  for (int64_t lo = 0; lo < std::ssize(values); ++lo)
    for (int64_t hi = lo; hi < std::ssize(values); ++hi) {
      auto [least, most] = std::minmax_element(values + lo, values + hi + 1);
      EXPECT_THAT(boundsOn(table, {{lo, hi}})->result, ElementsAre(Interval{*least, *most}));
    }
}

// The wide integers are a sign and a magnitude, so their shifts and masks are worth a check.
TEST(Bounds, WideAndQuickIntegersAgree) {
  constexpr unsigned kSeed = 1;
  SCOPED_TRACE(joinText("seed ", kSeed));
  std::mt19937_64 random(kSeed);
  for (int trial = 0; trial < 3000; ++trial) {
    auto draw = [&] { return int64_t(random()) >> (33 + random() % 31); };
    int64_t end = draw(), otherEnd = draw();
    const Interval x[] = {{std::min(end, otherEnd), std::max(end, otherEnd)}};
    const int64_t mul[] = {draw()}, shift[] = {int64_t(random() % 63)};
    ops::Rescale rescale;
    rescale.mul = {mul};
    rescale.shift = {shift};
    rescale.round = ops::Round(trial % 6);
    const BoundsView operands[] = {x};
    ASSERT_EQ(deriveWideBounds(rescale, operands, 1, {})->result,
              deriveBounds(rescale, operands, 1)->result)
        << "trial " << trial;
  }
}

} // namespace
} // namespace waiops
