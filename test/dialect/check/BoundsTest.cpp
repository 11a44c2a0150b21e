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
  constexpr unsigned kSeed = 1;
  SCOPED_TRACE(joinText("seed ", kSeed));
  std::mt19937_64 random(kSeed);
  for (int64_t length : {1, 11, 16, 17, 128, 150}) {
    std::vector<int64_t> values(length);
    std::ranges::generate(values, random);
    std::vector<Interval> runs, hulls;
    for (int64_t lo = 0; lo < length; ++lo)
      for (int64_t hi = lo; hi < length; ++hi) {
        auto [least, most] = std::ranges::minmax(std::span(values).subspan(lo, hi - lo + 1));
        runs.push_back({lo, hi});
        hulls.push_back({least, most});
      }
    ops::Table table;
    table.values = {values};
    EXPECT_EQ(boundsOn(table, runs)->result, hulls) << length << " entries";
  }
}

// The wide integers run the operator's own rule, with a product for each pair of channels.
TEST(Bounds, SumsOfProductsAreTheRulesOwn) {
  constexpr unsigned kSeed = 1;
  SCOPED_TRACE(joinText("seed ", kSeed));
  std::mt19937_64 random(kSeed);
  auto tensor = [&](int64_t channels) {
    uint64_t bits = std::array{2, 3, 20, 29, 30, 31, 34, 64}[random() % 8];
    uint64_t sparsity = std::array{1, 1, 4, 60}[random() % 4];
    auto draw = [&] { return random() % sparsity == 0 ? int64_t(random()) >> (64 - bits) : 0; };
    std::vector<Interval> bounds(random() % 4 == 0 ? 1 : channels);
    for (Interval &bound : bounds) {
      int64_t end = draw(), otherEnd = draw();
      bound = {std::min(end, otherEnd), std::max(end, otherEnd)};
    }
    return bounds;
  };
  int accepted = 0;
  constexpr int kTrials = 400;
  for (int trial = 0; trial < kTrials; ++trial) {
    int64_t inputs = std::array{1, 3, 50, 56}[random() % 4], channels = 2 * inputs;
    ops::Apply apply;
    apply.groups = 2;
    apply.channels = channels;
    ops::Operator op = apply;
    std::vector<std::vector<Interval>> tensors{tensor(channels), tensor(channels)};
    if (trial % 3 > 0) {
      channels = std::array{1, 2, 50, 51}[random() % 4];
      ops::FullyConnected dense{channels, trial % 9 == 1, inputs, trial % 2 == 1};
      op = dense;
      tensors = {tensor(inputs), tensor(dense.transposeWeights ? inputs : channels)};
      if (dense.hasBias)
        tensors.push_back(tensor(channels));
    }
    std::vector<BoundsView> operands(tensors.begin(), tensors.end());
    Result<DerivedBounds> found = deriveBounds(op, operands, channels);
    Result<DerivedBounds> wanted = deriveWideBounds(op, operands, channels, {});
    ASSERT_EQ(verdict(found), verdict(wanted)) << "trial " << trial;
    if (found) {
      ++accepted;
      ASSERT_EQ(found->result, wanted->result) << "trial " << trial;
      ASSERT_EQ(found->working, wanted->working) << "trial " << trial;
    }
  }
  EXPECT_THAT(accepted, testing::AllOf(testing::Gt(kTrials / 10), testing::Lt(kTrials * 9 / 10)));
}

TEST(Bounds, ASumOfProductsMayEndOnTheLeastInteger) {
  for (int64_t count : {2, 64}) {
    std::vector<Interval> x(count, {0, 1}), weights(count, {ops::kAnyInteger.lo / count, 0});
    const BoundsView operands[] = {x, weights};
    ops::FullyConnected dense{count, false, count};
    EXPECT_EQ(deriveBounds(dense, operands, count)->result[1].lo, ops::kAnyInteger.lo);
    --weights[1].lo;
    EXPECT_THAT(verdict(deriveBounds(dense, operands, count)), HasSubstr("channel 1 has"));
  }
}

/// With so many channels, the proof takes the narrowest results first.
std::string wideGraph(std::string_view ops) {
  std::string inputs(kByteInput);
  for (int index = 0; index < 20; ++index)
    inputs += joinText(R"(, {"name": "w)", index, R"(", "channels": 65536, "lo": -1, "hi": 4})");
  return graphText(ops, inputs);
}

TEST(Proof, GivesTheVerdictOfTheFirstOperatorWhateverItsOrder) {
  std::string ops = joinText(R"({"op": "isqrt", "in": ["w0"], "out": ["root"]}, )",
                             opText("rescale", R"("mul": ["4611686018427387904"])"));
  EXPECT_THAT(verdictOn(wideGraph(ops)), StartsWith("unproven at load:8: op 0"));
}

TEST(Proof, SharesBoundsOnlyBetweenEqualReductions) {
  std::string ops;
  for (auto [in, kind] : {std::pair{"w0", "sum"}, {"w0", "max"}, {"x", "sum"}, {"w0", "sum"}})
    ops += joinText(R"({"op": "reduce", "over": "channels", "kind": ")", kind, R"(", "in": [")", in,
                    R"("], "out": ["t)", ops.size(), R"("]}, )");
  Certificate certificate = Graph::load(wideGraph(ops + opText("abs")))->certificate();
  std::vector<Interval> found;
  for (const OperatorBounds &op : certificate.operators)
    found.push_back(op.results[0].hull());
  Interval sum{-65536, 4 * 65536}, byte{0, 255};
  EXPECT_THAT(found, ElementsAre(sum, Interval{-1, 4}, byte, sum, byte));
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
