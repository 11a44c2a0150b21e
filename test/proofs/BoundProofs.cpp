// Each bound rule holds every result and every value formed on the way, whatever the operands'
// intervals. `soundness` in Rules.h lists the claims.

#include "test/proofs/Rules.h"

#include <gmock/gmock.h>

namespace waiops::proofs {
namespace {

using namespace ops;
using testing::StartsWith;
using List = std::vector<int64_t>;

const Operand kElement = sized(1, 1, 1);
/// A list of one entry is read when the rule is built, so an open one needs two channels.
const Operand kTwoChannels = sized(2, 1, 1);

// ---- Element by element ----

TEST(BoundProofs, Arithmetic) {
  EXPECT_EQ(soundness(Add{}, {kElement, kElement}), kProved);
  EXPECT_EQ(soundness(Sub{}, {kElement, kElement}), kProved);
  EXPECT_EQ(soundness(Min{}, {kElement, kElement}), kProved);
  EXPECT_EQ(soundness(Max{}, {kElement, kElement}), kProved);
  EXPECT_EQ(soundness(Abs{}, {kElement}), kProved);
}

/// mul with one tensor for both operands.
struct Square : Mul {
  static constexpr Arity kArity{1, 1};
  int64_t connect(Wiring &w) { return w.oneTensor = true, Mul::connect(w); }
  void bound(Bounds &b) const {
    b.eachChannel([&](int64_t c) { return range(b, b.operand(0, c), b.operand(0, c)); });
  }
  Term element(Decode &a, int, const Decode::Point &at) const {
    return scalar(a, a.read(0, at), a.read(0, at));
  }
};

TEST(BoundProofs, Mul) {
  EXPECT_EQ(soundness(Mul{}, {kElement, kElement}), kProved);
  EXPECT_EQ(soundness(Square{}, {kElement}), kProved);
}

TEST(BoundProofs, Div) {
  for (Round round : kPlainRounds) {
    Div op;
    op.round = round;
    EXPECT_EQ(soundness(op, {kElement, kElement}), kProved) << nameOf(round);
  }
}

TEST(BoundProofs, Isqrt) { EXPECT_EQ(soundness(Isqrt{}, {kElement}), kProved); }

TEST(BoundProofs, Clamp) {
  for (std::optional<int64_t> lo : {std::optional<int64_t>(), {-5}, {INT64_MIN}})
    for (std::optional<int64_t> hi : {std::optional<int64_t>(), {-5}, {300}}) {
      Clamp op;
      op.lo = lo;
      op.hi = hi;
      EXPECT_EQ(soundness(op, {kElement}), kProved);
    }
}

template <class Op> void proveScaling(Op op, std::span<const Round> rounds) {
  op.mul = anyEntries("mul", 2);
  for (Round round : rounds)
    for (const List &shifts : {List{0, 1}, List{31, 32}, List{7, 62}}) {
      op.round = round;
      op.shift = Constants(shifts);
      EXPECT_EQ(soundness(op, {kTwoChannels}), kProved) << nameOf(round) << " by " << shifts[0];
    }
}

TEST(BoundProofs, Rescale) {
  Rescale op;
  op.add = anyEntries("add", 2);
  proveScaling(op, kAllRounds);
}

TEST(BoundProofs, Leaky) { proveScaling(Leaky{}, kPlainRounds); }

TEST(BoundProofs, Bucketize) {
  for (int64_t count = 1; count <= 6; ++count) {
    Bucketize op;
    op.thresholds = anyEntries("thresholds", count);
    EXPECT_EQ(soundness(op, {kElement}), kProved) << count << " thresholds";
  }
}

TEST(BoundProofs, Table) {
  for (int64_t frac : {0, 1, 2})
    for (int64_t count : {1, 2, 3}) {
      Table op;
      op.origin = -7;
      op.frac = frac;
      op.values = anyEntries("values", count);
      EXPECT_EQ(soundness(op, {kElement}, 1 << frac), kProved)
          << count << " entries, frac " << frac;
    }
}

struct SubEndByEnd : Sub {
  void bound(Bounds &b) const {
    b.eachChannel([&](int64_t c) {
      return between(b, b.operand(0, c).lo - b.operand(1, c).lo,
                     b.operand(0, c).hi - b.operand(1, c).hi);
    });
  }
};

struct MulEndByEnd : Mul {
  void bound(Bounds &b) const {
    b.eachChannel([&](int64_t c) {
      Bounds::Range x = b.operand(0, c), y = b.operand(1, c);
      return between(b, x.lo * y.lo, x.hi * y.hi);
    });
  }
};

struct LeakyAtEnds : Leaky {
  void bound(Bounds &b) const {
    b.eachChannel([&](int64_t c) {
      b.formsProduct(formProduct(b, b.literal(c), withZero(b, b.operand(0, c))));
      return atEnds(b, b.operand(0, c),
                    [&](const Term &x) { return b.select(x.value < 0, x * mul[0], x); });
    });
  }
};

TEST(BoundProofs, CatchesWrongElementwiseRules) {
  EXPECT_THAT(soundness(SubEndByEnd{}, {kElement, kElement}), StartsWith(refuted("")));
  EXPECT_THAT(soundness(MulEndByEnd{}, {kElement, kElement}), StartsWith(refuted("")));
  // A negative slope folds the interval at 0, which neither end sees.
  List slope{-2};
  LeakyAtEnds leaky;
  leaky.mul = Constants(slope);
  EXPECT_THAT(soundness(leaky, {kElement}), StartsWith(refuted("the result is in its bound")));
}

TEST(BoundProofs, AGraphThatCannotLoadProvesNothing) {
  EXPECT_EQ(soundness(Isqrt{}, {sized(1, 1, 1, {-9, -1})}), "no example meets the assumptions");
}

// ---- Sums of products: every partial sum, in any order ----

const List kWeights{3, -5, -1, 127, -128, 2, 0, 7}, kBias{1000, -9};

template <class Op> Op convolution(Pair kernel, int64_t groups) {
  Op op;
  op.channels = 2;
  op.groups = groups;
  op.kernel = kernel;
  op.weights = Constants(kWeights);
  op.bias = Constants(kBias);
  return op;
}

TEST(BoundProofs, Conv) {
  auto padded = convolution<Conv>({1, 2}, 1);
  padded.pad = {0, 1, 0, 0};
  EXPECT_EQ(soundness(padded, {sized(2, 1, 2)}), kProved);
  auto grouped = convolution<Conv>({2, 2}, 2);
  grouped.dilation = {1, 2};
  EXPECT_EQ(soundness(grouped, {sized(2, 2, 3)}), kProved);
}

TEST(BoundProofs, ConvTranspose) {
  for (auto [stride, dilation] : {Pair{1, 1}, {2, 1}, {3, 2}, {2, 2}}) {
    auto op = convolution<ConvTranspose>({1, 4}, 2);
    op.stride = {1, stride};
    op.dilation = {1, dilation};
    EXPECT_EQ(soundness(op, {sized(2, 1, 4)}), kProved) << stride << ", " << dilation;
  }
}

TEST(BoundProofs, FullyConnected) {
  for (bool transposed : {false, true}) {
    FullyConnected op;
    op.channels = 2;
    op.transposeWeights = transposed;
    EXPECT_EQ(soundness(op, {kTwoChannels, sized(2, 1, 2), kTwoChannels}), kProved);
  }
}

TEST(BoundProofs, GramAndApply) {
  EXPECT_EQ(soundness(Gram{}, {sized(1, 1, 2), sized(1, 1, 2)}), kProved);
  EXPECT_EQ(soundness(Gram{}, {kTwoChannels, kTwoChannels}), kProved);
  EXPECT_EQ(soundness(Apply{}, {sized(2, 1, 2), kTwoChannels}), kProved);
}

/// Forgets that the products may be summed before the bias is added.
struct ConvBiasFirst : Conv {
  void bound(Bounds &b) const {
    b.eachChannel([&](int64_t output) {
      auto firstWeight = [&](int64_t input) {
        return (output * inputsPerGroup() + input) * taps();
      };
      return exactly(b, bias[output]) + boundOfTaps(b, output, {0, 0}, {1, 1}, firstWeight);
    });
  }
};

TEST(BoundProofs, CatchesAForgottenPartialSum) {
  EXPECT_THAT(soundness(convolution<ConvBiasFirst>({1, 2}, 1), {sized(2, 1, 2, {-128, 127})}),
              StartsWith(refuted("a working value is in the certificate")));
}

// ---- Reductions ----

TEST(BoundProofs, Reduce) {
  for (Reduce::Kind kind : {Reduce::Kind::Sum, Reduce::Kind::Max, Reduce::Kind::Argmax}) {
    Reduce op;
    op.kind = kind;
    EXPECT_EQ(soundness(op, {sized(4, 1, 1)}), kProved);
    op.over = Reduce::Over::Positions;
    if (kind != Reduce::Kind::Argmax)
      EXPECT_EQ(soundness(op, {sized(1, 2, 2)}), kProved);
  }
}

TEST(BoundProofs, Mean) {
  for (Round round : kPlainRounds)
    for (int64_t width : {1, 2, 3, 4}) {
      Mean op;
      op.round = round;
      EXPECT_EQ(soundness(op, {sized(1, 1, width)}), kProved) << nameOf(round) << ", " << width;
    }
}

TEST(BoundProofs, L2norm) {
  for (Round round : kPlainRounds) {
    L2norm op;
    op.bits = 7;
    op.round = round;
    EXPECT_EQ(soundness(op, {sized(1, 1, 2)}), kProved) << nameOf(round);
  }
}

TEST(BoundProofs, Softmax) {
  List values{9, 200, 0};
  for (Round round : kPlainRounds) {
    Softmax op;
    op.bits = 7;
    op.shift = 2;
    op.values = Constants(values);
    op.round = round;
    EXPECT_EQ(soundness(op, {sized(1, 1, 3)}), kProved) << nameOf(round);
  }
}

struct MeanWithoutItsSum : Mean {
  void bound(Bounds &b) const { keepBounds(b); }
};

TEST(BoundProofs, CatchesAForgottenWorkingValue) {
  EXPECT_THAT(soundness(MeanWithoutItsSum{}, {sized(1, 1, 2)}),
              StartsWith(refuted("a partial sum is a working value")));
}

TEST(BoundProofs, Warp) {
  for (int64_t frac : {0, 1, 2}) {
    Warp op;
    op.frac = frac;
    EXPECT_EQ(soundness(op, {Operand{1}, Operand{2}}, 1 << frac), kProved) << frac;
  }
}

} // namespace
} // namespace waiops::proofs
