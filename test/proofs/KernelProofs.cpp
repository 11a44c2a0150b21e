// Translation validation: what the passes leave in a kernel's body, narrowed or in word pairs, is
// the specification's result for every input in range.

#include "runtime/core/Text.h"
#include "test/proofs/LoweredKernel.h"
#include "test/proofs/Rules.h"

#include <gmock/gmock.h>

namespace waiops::proofs {
namespace {

using ops::Round;
using testing::StartsWith;
using z3::expr;
using List = std::vector<int64_t>;

constexpr Interval k16 = Interval::of<int16_t>(), k32 = Interval::of<int32_t>(),
                   k64 = Interval::of<int64_t>();

struct Lowering {
  const char *target, *mode;
  bool mayUseInt64;
};
/// Narrowed, with word pairs for the rest; all data in word pairs; narrowed, with i64 for the rest.
constexpr Lowering kLowerings[] = {{"vulkan-base", "default", false},
                                   {"vulkan-base", "wide", false},
                                   {"vulkan-matrix", "default", true}};

std::string json(const List &list) {
  std::string text;
  for (int64_t entry : list)
    text += joinText(text.empty() ? "[" : ",", entry);
  return text + "]";
}

std::string input(const char *name, size_t channels, Interval range) {
  return joinText(R"({"name":")", name, R"(","channels":)", channels, R"(,"lo":)", range.lo,
                  R"(,"hi":)", range.hi, "}");
}

std::string graph(const std::string &inputs, const std::string &fields) {
  return joinText(R"({"format":"waiops/1","inputs":[)", inputs, R"(],"ops":[{"out":["y"],)", fields,
                  R"(}],"outputs":["y"]})");
}

/// A 64-bit value, of which only as many bits are open as `range` needs.
expr any(Prover &prover, const char *name, Interval range) {
  unsigned bits = 1 + std::bit_width(uint64_t(std::max(range.hi, ~range.lo)));
  expr x = z3::sext(prover.fresh(name, prover.context().bv_sort(bits)), 64 - bits);
  prover.assume(inside(x, numberLike(x, range.lo), numberLike(x, range.hi)));
  return x;
}

/// Evaluates the sequences that RoundingProofs.cpp shows to be R(n, d) in 64 bits.
struct Words {
  using Value = expr;
  Prover &prover;
  std::optional<Division> division;

  expr literal(int64_t value) { return prover.context().bv_val(value, 64); }
  expr less(const expr &x, const expr &y) { return x < y; }
  expr equal(const expr &x, const expr &y) { return x == y; }
  expr select(const expr &test, const expr &x, const expr &y) { return z3::ite(test, x, y); }
  expr bitAnd(const expr &x, const expr &y) { return x & y; }
  expr shiftLeft(const expr &x, const expr &amount) { return z3::shl(x, amount); }
  expr shiftRight(const expr &x, const expr &amount) { return z3::ashr(x, amount); }
  expr quotient(const expr &n, const expr &d) { return divide(n, d).quotient; }
  expr remainder(const expr &n, const expr &d) { return divide(n, d).remainder; }
  expr within(const expr &x, Interval) { return x; }

  /// Leaves the results open, but for how large they can be.
  const Division &divide(const expr &n, const expr &d) {
    if (!division) {
      division = {n, d, prover.fresh("quotient", n.get_sort()),
                  prover.fresh("remainder", n.get_sort())};
      prover.assume(z3::ule(division->quotient, z3::ite(d == 1, n, z3::lshr(n, 1))));
      prover.assume(z3::ult(division->remainder, d) && z3::ule(division->remainder, n));
    }
    EXPECT_TRUE(z3::eq(n, division->n) && z3::eq(d, division->d));
    return *division;
  }
};

// ---- rescale and leaky ----

/// One channel for each entry. With no `add`, the operator is leaky.
struct Scaling {
  Interval range;
  List mul, shift, add;

  bool leaks() const { return add.empty(); }
  std::string graphFor(Round round) const {
    return graph(input("x", mul.size(), range),
                 joinText(R"("in":["x"],"round":")", nameOf(round), R"(","mul":)", json(mul),
                          R"(,"shift":)", json(shift),
                          leaks() ? R"(,"op":"leaky")" : R"(,"op":"rescale","add":)" + json(add)));
  }
};

std::string isExact(const LoweredKernel &kernel, const Scaling &op, Round round) {
  for (size_t c = 0; c < op.mul.size(); ++c) {
    Prover prover(Theory::BitVectors);
    Words words{prover};
    expr x = any(prover, "x", op.range), y = kernel.result(prover, {int64_t(c), {{"x", x}}});
    // The graph loads, so a product that is used fits 64 bits.
    expr n = op.leaks() ? z3::ite(x < 0, x, words.literal(0)) * words.literal(op.mul[c])
                        : x * words.literal(op.mul[c]) + words.literal(op.add[c]);
    expr rounded = ops::roundingShift(words, n, words.literal(op.shift[c]), round);
    prover.claim(y == (op.leaks() ? z3::ite(x < 0, rounded, x) : rounded), "exact");
    if (std::string verdict = prover.verdict(); verdict != kProved)
      return joinText(verdict, " in channel ", c);
  }
  return kProved;
}

void proveInEveryMode(const Scaling &op) {
  for (Round round : op.leaks() ? std::span<const Round>(kPlainRounds) : kAllRounds)
    for (const Lowering &lowering : kLowerings) {
      SCOPED_TRACE(joinText(op.graphFor(round), " on ", lowering.target, ", ", lowering.mode));
      LoweredKernel kernel(op.graphFor(round), lowering.target, lowering.mode);
      EXPECT_TRUE(lowering.mayUseInt64 || !kernel.hasInt64());
      EXPECT_EQ(isExact(kernel, op, round), kProved);
    }
}

// A solver's time grows steeply with a multiplier's set bits, so these are sparse.
const Scaling kWideProduct{
    k32, {(1 << 30) + 1, -(1 << 20), 3 << 28}, {33, 31, 40}, {-7, 1LL << 40, 0}};

TEST(KernelProofs, ShiftsOf32Bits) {
  proveInEveryMode({k32, {1, 1, 1, 1, 1}, {0, 1, 31, 32, 62}, {0, 0, 0, 0, 0}});
}
TEST(KernelProofs, ShiftsOf64Bits) {
  proveInEveryMode({k64, {1, 1, 1, 1, 1}, {0, 1, 31, 32, 62}, {0, 0, 0, 0, 0}});
}
TEST(KernelProofs, OneShiftForAllChannels) {
  for (int64_t shift : {7, 32, 45})
    proveInEveryMode({k64, {1}, {shift}, {0}});
}
TEST(KernelProofs, RescaleWithNarrowProducts) {
  proveInEveryMode({k16, {3, -80}, {4, 9}, {5, -600}});
}
TEST(KernelProofs, RescaleWithWideProducts) { proveInEveryMode(kWideProduct); }
TEST(KernelProofs, RescaleOfWideValues) {
  proveInEveryMode({{-(1LL << 40), 1LL << 40}, {1 << 20, 4}, {38, 3}, {1, -1}});
}
TEST(KernelProofs, Leaky) {
  proveInEveryMode({k16, {5, -2}, {3, 1}});
  proveInEveryMode({k32, {2, 1 << 30}, {3, 33}});
  proveInEveryMode({k64, {1, 1}, {5, 40}});
}

TEST(KernelProofs, CatchesPlantedFaults) {
  for (auto [right, wrong] : {std::pair{"arith.shrsi", "arith.shrui"},
                              {"arith.mulsi_extended", "arith.mului_extended"}}) {
    LoweredKernel kernel(kWideProduct.graphFor(Round::HalfUp), "vulkan-base", "default");
    kernel.replace(right, wrong);
    EXPECT_THAT(isExact(kernel, kWideProduct, Round::HalfUp), StartsWith(refuted("exact")))
        << wrong;
  }
}

// ---- div ----

/// The solver cannot follow the borrows of a tie's threshold through both words of any divisor.
Interval divisorsFor(Interval range, Round round) {
  bool comparesTies = round == Round::HalfEven || round == Round::HalfAway;
  return {1, comparesTies ? std::min<int64_t>(range.hi, int64_t{1} << 33) : range.hi};
}

std::string divGraph(Interval range, Round round) {
  return graph(input("a", 1, range) + "," + input("b", 1, divisorsFor(range, round)),
               joinText(R"("op":"div","in":["a","b"],"round":")", nameOf(round), "\""));
}

std::string dividesExactly(const LoweredKernel &kernel, Interval range, Round round) {
  Prover prover(Theory::BitVectors);
  Words words{prover};
  expr a = any(prover, "a", range), b = any(prover, "b", divisorsFor(range, round));
  expr wanted = ops::roundedQuotient(words, a, b, round);
  expr y = kernel.result(prover, {0, {{"a", a}, {"b", b}}, {}, words.division});
  prover.claim(y == wanted, "exact");
  return prover.verdict();
}

TEST(KernelProofs, Div) {
  for (Round round : kPlainRounds)
    for (Interval range : {k32, k64})
      for (const Lowering &lowering : kLowerings) {
        SCOPED_TRACE(
            joinText(divGraph(range, round), " on ", lowering.target, ", ", lowering.mode));
        LoweredKernel kernel(divGraph(range, round), lowering.target, lowering.mode);
        EXPECT_EQ(dividesExactly(kernel, range, round), kProved);
      }
}

TEST(KernelProofs, CatchesAWrongStepOfDivision) {
  LoweredKernel kernel(divGraph(k64, Round::Floor), "vulkan-base", "default");
  kernel.replace("arith.shrui", "arith.shrsi");
  EXPECT_THAT(dividesExactly(kernel, k64, Round::Floor), StartsWith(refuted("a step of division")));
}

// ---- Limbs ----

constexpr int64_t kBias = -77;

std::string convGraph(Interval range, int64_t weight) {
  return graph(input("x", 1, range),
               joinText(R"("op":"conv","in":["x"],"channels":1,"kernel":[1,1],"weights":[)", weight,
                        R"(],"bias":[)", kBias, "]"));
}

/// Forms the limbs' products as a tile loop does, and holds the body to weight·x + bias.
std::string recombines(const LoweredKernel &kernel, Interval range, int64_t weight) {
  Prover prover(Theory::BitVectors);
  lowering::Storage limbs = kernel.activationLimbs();
  expr x = any(prover, "x", range);
  expr bytes = (x - numberLike(x, limbs.offset)) ^ numberLike(x, lowering::limbFlips(limbs));
  std::vector<expr> sums(limbs.bytes + kernel.weightLimbs() - 1, prover.context().bv_val(0, 32));
  Arithmetic integers(prover);
  for (int64_t j = 0; j < kernel.weightLimbs(); ++j) {
    Term factor = lowering::weightLimb(integers, integers.literal(weight), integers.literal(j));
    for (int64_t i = 0; i < limbs.bytes; ++i)
      sums[i + j] =
          sums[i + j] + z3::sext(bytes.extract(8 * i + 7, 8 * i), 24) * int(factor.known().value());
  }
  expr y = kernel.result(prover, {0, {}, sums});
  prover.claim(y == x * numberLike(x, weight) + numberLike(x, kBias), "exact");
  return prover.verdict();
}

TEST(KernelProofs, LimbProductsRecombine) {
  const std::pair<Interval, int64_t> cases[] = {
      {{0, 255}, -128}, {{1000, 1255}, 32639},       {{-128, 127}, -8421504},   {{-128, 128}, 300},
      {k16, 129},       {{0, 65535}, (1 << 16) + 1}, {{0, (1 << 24) - 1}, 512}, {k32, 1 << 17}};
  for (auto [range, weight] : cases)
    for (const char *target : {"vulkan-base", "vulkan-matrix"}) {
      LoweredKernel kernel(convGraph(range, weight), target, "tiled");
      EXPECT_EQ(recombines(kernel, range, weight), kProved) << convGraph(range, weight) << target;
    }
}

TEST(KernelProofs, CatchesAWrongRecombination) {
  LoweredKernel kernel(convGraph(k16, 129), "vulkan-base", "tiled");
  kernel.replace("arith.addi", "arith.ori");
  EXPECT_THAT(recombines(kernel, k16, 129), StartsWith(refuted("exact")));
}

} // namespace
} // namespace waiops::proofs
