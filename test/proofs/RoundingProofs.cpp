// The sequences of dialect/ops/Rounding.h are R(n, d), and never wider than their arguments.

#include "test/proofs/Rules.h"

#include <gmock/gmock.h>

namespace waiops::proofs {
namespace {

using ops::Round;
using testing::StartsWith;

constexpr Interval k32 = Interval::of<int32_t>(), k64 = Interval::of<int64_t>();

template <class Sequence>
std::string shiftIsExact(Interval width, int64_t shift, Round round, Sequence sequence) {
  Prover prover;
  Arithmetic a(prover, width);
  Term n = a.any("n", width), y = sequence(a, n, a.literal(shift), round);
  prover.claim(isRounded(y.value, n.value, prover.number(int64_t{1} << shift), round), "exact");
  return prover.verdict();
}

template <class Sequence>
std::string quotientIsExact(Interval width, Round round, Sequence sequence) {
  Prover prover;
  Arithmetic a(prover, width);
  Term n = a.any("n", width), d = a.any("d", {1, width.hi}), y = sequence(a, n, d, round);
  prover.claim(isRounded(y.value, n.value, d.value, round), "exact");
  return prover.verdict();
}

TEST(RoundingProofs, EveryShiftOf64Bits) {
  for (Round round : kAllRounds)
    for (int64_t shift = 0; shift <= ops::kShiftRange.hi; ++shift)
      EXPECT_EQ(shiftIsExact(k64, shift, round, ops::roundingShift<Arithmetic>), kProved)
          << nameOf(round) << " by " << shift;
}

TEST(RoundingProofs, ShiftsOf32BitsStayIn32) {
  for (Round round : kPlainRounds)
    for (int64_t shift = 0; shift <= 30; ++shift)
      EXPECT_EQ(shiftIsExact(k32, shift, round, ops::roundingShift<Arithmetic>), kProved)
          << nameOf(round) << " by " << shift;
}

TEST(RoundingProofs, EveryQuotient) {
  for (Round round : kPlainRounds)
    for (Interval width : {k32, k64})
      EXPECT_EQ(quotientIsExact(width, round, ops::roundedQuotient<Arithmetic>), kProved)
          << nameOf(round) << " up to " << width.hi;
}

TEST(RoundingProofs, TheLemmasOfOtherProofsHold) {
  Prover prover;
  auto product = [&] {
    z3::expr x = prover.fresh("x"), y = prover.fresh("y");
    return Product{x, y, x * y};
  };
  auto division = [&] {
    z3::expr d = prover.fresh("d"), quotient = prover.fresh("q"), remainder = prover.fresh("r");
    prover.assume(quotient >= 0 && remainder >= 0 && remainder < d);
    return Division{quotient * d + remainder, d, quotient, remainder};
  };
  prover.claim(product().facts(), "a product's sign");
  prover.claim(product().atMost(product()), "the order of products");
  prover.claim(division().facts(), "a quotient's range");
  prover.claim(division().atMost(division()), "the order of quotients");
  prover.claim(division().reaches(prover.fresh("factor")), "a quotient against a factor");
  EXPECT_EQ(prover.verdict(), kProved);
}

TEST(RoundingProofs, CatchesAddingHalfFirst) {
  auto textbook = [](Arithmetic &a, const Term &n, const Term &shift, Round) {
    return a.shiftRight(n + a.shiftLeft(a.literal(1), shift - 1), shift);
  };
  EXPECT_THAT(shiftIsExact(k64, 4, Round::HalfUp, textbook), StartsWith(refuted("no step wraps")));
}

TEST(RoundingProofs, CatchesOneModeForAnother) {
  for (Round wanted : kAllRounds)
    for (Round used : kAllRounds) {
      auto other = [used](Arithmetic &a, const Term &n, const Term &shift, Round) {
        return ops::roundingShift(a, n, shift, used);
      };
      if (used != wanted)
        EXPECT_THAT(shiftIsExact(k64, 32, wanted, other), StartsWith(refuted("exact")));
    }
}

} // namespace
} // namespace waiops::proofs
