// Where operators read, and how their sides grow. Sides are open, up to 2^26, unless they are
// given.

#include "test/proofs/Rules.h"

#include <gmock/gmock.h>

#include <map>

namespace waiops::proofs {
namespace {

using namespace ops;
using testing::StartsWith;
using List = std::vector<int64_t>;
using Operands = std::vector<Operand>;

template <class Op, class Setter> Op with(Setter set) {
  Op op;
  set(op);
  return op;
}

Pad padding(Pad::Mode mode) {
  return with<Pad>([&](Pad &op) { op.pad = {2, 0, 1, 3}, op.mode = mode, op.value = -9; });
}

constexpr Pad::Mode kPadModes[] = {Pad::Mode::Constant, Pad::Mode::Edge, Pad::Mode::Reflect};

/// Calls `check(op, operands)` for each move, with a spread of fields.
template <class Check> void forEachMove(Check check) {
  static const List indices{2, 0, 2}, data{1, 2, 3, 4, 5, 6, 7, 8};
  const IntegerOrScalar first{0, ScalarUse{"a", 0}}, second{0, ScalarUse{"b", 1}};
  check(Concat{}, Operands{{1}, {2}, {1}});
  check(with<Take>([](Take &op) { op.indices = Constants(indices); }), Operands{{3}});
  check(Expand{}, Operands{{1}, {2}});
  check(Expand{}, Operands{{2}, {2}});
  check(with<MaxPool>(
            [](MaxPool &op) { op.kernel = {2, 3}, op.stride = {3, 2}, op.pad = {1, 2, 0, 1}; }),
        Operands{{1}});
  for (Pad::Mode mode : kPadModes)
    check(padding(mode), Operands{{1}});
  for (bool lower : {false, true})
    check(with<PadSame>(
              [&](PadSame &op) { op.kernel = {4, 2}, op.stride = {3, 5}, op.lower = lower; }),
          Operands{{1}});
  check(with<Crop>([](Crop &op) { op.y = {1}, op.x = {0}, op.h = {2}, op.w = {3}; }),
        Operands{{1}});
  check(with<Crop>([&](Crop &op) { op.y = first, op.x = {5}, op.h = second, op.w = first; }),
        Operands{{1}});
  check(CropTo{}, Operands{{1}, {2}});
  for (int64_t n : {1, 2, 3}) {
    check(with<PadRep>([&](PadRep &op) { op.multiple = n; }), Operands{{1}});
    check(with<PixelShuffle>([&](PixelShuffle &op) { op.factor = n; }), Operands{{2 * n * n}});
    check(with<PixelUnshuffle>([&](PixelUnshuffle &op) { op.factor = n; }), Operands{{2}});
  }
  check(SubposSplit{}, Operands{{1}});
  check(SubposMerge{}, Operands(4));
  check(with<Constant>([](Constant &op) { op.shape = {2, 2, 2}, op.data = Constants(data); }),
        Operands{});
}

// ---- Moves ----

TEST(GeometryProofs, EveryElementOfAMoveIsReadFromInside) {
  forEachMove([]<class Op>(const Op &op, const Operands &operands) {
    EXPECT_EQ(soundness(op, operands), kProved) << Op::kName;
  });
}

/// That each element of one channel of the operand is in the result, where `place` puts it.
template <class Op, class Place>
std::string scatters(Op op, const Operands &operands, int operand, int64_t channel, Place place) {
  Prover prover;
  Lemmas lemmas(prover, 0);
  Decode a(prover, lemmas, op, operands);
  Decode::Point from{a.literal(channel), a.any("r", kOffsetRange), a.any("s", kOffsetRange)};
  prover.assume(a.less(from.row, a.height(operand)) && a.less(from.column, a.width(operand)));
  Decode::Point to = place(a, from.row, from.column);
  prover.claim(a.inResult(to), "the place is in the result");
  prover.claim(a.equal(op.element(a, 0, to), a.read(operand, from)), "the element is in its place");
  return prover.verdict();
}

template <class Op> std::string shuffles(int64_t f, int64_t channel) {
  Op op;
  op.factor = f;
  return scatters(op, {{2 * f * f}}, 0, channel, [&](Decode &a, const Term &r, const Term &s) {
    return Decode::Point{a.literal(channel / (f * f)), r * f + channel / f % f,
                         s * f + channel % f};
  });
}

TEST(GeometryProofs, MovesPutEachElementWhereTheSpecificationSays) {
  for (int64_t f : {2, 3})
    for (int64_t channel = 0; channel < 2 * f * f; ++channel)
      EXPECT_EQ(shuffles<PixelShuffle>(f, channel), kProved) << f << ", " << channel;
  auto unshuffled = [](Decode &a, const Term &r, const Term &s) {
    Term f = a.literal(3);
    return Decode::Point{a.remainder(r, f) * 3 + a.remainder(s, f) + 9, a.quotient(r, f),
                         a.quotient(s, f)};
  };
  EXPECT_EQ(
      scatters(with<PixelUnshuffle>([](auto &op) { op.factor = 3; }), {{2}}, 0, 1, unshuffled),
      kProved);
  for (int k = 0; k < 4; ++k) {
    auto merged = [k](Decode &a, const Term &r, const Term &s) {
      return Decode::Point{a.literal(0), r * 2 + k / 2, s * 2 + k % 2};
    };
    EXPECT_EQ(scatters(SubposMerge{}, Operands(4), k, 0, merged), kProved) << k;
  }
  for (Pad::Mode mode : kPadModes) {
    auto padded = [](Decode &a, const Term &r, const Term &s) {
      return Decode::Point{a.literal(0), r + 2, s};
    };
    EXPECT_EQ(scatters(padding(mode), {{1}}, 0, 0, padded), kProved);
  }
}

/// Lets a pad reach the side that it reflects.
struct LenientPad : Pad {
  Sizes::Sides sides(Sizes &s, std::span<const Sizes::Sides> operands) const {
    s.requireAtMost(s.literal(2), operands[0].height, "");
    s.requireAtMost(s.literal(3), operands[0].width, "");
    return formPadded(s, operands[0], pad);
  }
};

struct ColumnMajorShuffle : PixelShuffle {
  Term element(Decode &a, int, const Decode::Point &at) const {
    Decode::Point from = coarsePoint(a, {at.channel, at.column, at.row});
    return a.read(0, {at.channel * phases() + from.channel, from.column, from.row});
  }
};

TEST(GeometryProofs, CatchesWrongMoves) {
  EXPECT_THAT(soundness(LenientPad{padding(Pad::Mode::Reflect)}, {{1}}), StartsWith(refuted("")));
  EXPECT_THAT(shuffles<ColumnMajorShuffle>(2, 1),
              StartsWith(refuted("the element is in its place")));
}

// ---- conv_transpose ----

/// Evaluates a sum on open elements, and leaves its range to the proofs of bounds.
struct OpenSum : Arithmetic {
  OpenSum(Prover &prover, Pair sides) : Arithmetic(prover), sides(sides) {}

  Term read(int, const Point<OpenSum> &at) {
    std::string name =
        joinText("x", *at.channel.known(), ",", *at.row.known(), ",", *at.column.known());
    return term(prover.context().int_const(name.c_str()));
  }
  Term fold(Fold, const Term &count, const std::function<Term(Term)> &body) {
    Term sum = literal(0);
    for (int64_t index = 0; index < count.known().value(); ++index)
      sum = sum + body(literal(index));
    return sum;
  }
  Term height(int) { return literal(sides[Rows]); }
  Term width(int) { return literal(sides[Columns]); }
  Term working(const Term &x) { return x; }

  Pair sides;
};

/// For any weights and elements, that gathering gives what SPEC §4's scattering does.
template <class Op> std::string gathersWhatIsScattered(Op op, int64_t inputs, Pair sides) {
  int64_t perGroup = op.channels / op.groups;
  op.weights = anyEntries("weights", inputs * perGroup * op.taps());
  wire(op, {{inputs}});
  Prover prover;
  OpenSum a(prover, sides);

  std::map<std::array<int64_t, 3>, Term> scattered;
  for (int64_t weight = 0; weight < op.weights.size(); ++weight) {
    int64_t i = weight / op.taps() / perGroup, tap = weight % op.taps();
    int64_t o = i / (inputs / op.groups) * perGroup + weight / op.taps() % perGroup;
    int64_t down = tap / op.kernel[1] * op.dilation[0] - op.pad[0];
    int64_t across = tap % op.kernel[1] * op.dilation[1] - op.pad[1];
    for (int64_t r = 0; r < sides[Rows]; ++r)
      for (int64_t s = 0; s < sides[Columns]; ++s) {
        std::array at{o, r * op.stride[0] + down, s * op.stride[1] + across};
        Term &y = scattered.try_emplace(at, a.literal(0)).first->second;
        y = y + a.lookup(op.weights, a.literal(weight)) *
                    a.read(0, {a.literal(i), a.literal(r), a.literal(s)});
      }
  }

  Sizes sizes(prover);
  const Sizes::Sides operand{sizes.literal(sides[Rows]), sizes.literal(sides[Columns])};
  Sizes::Sides result = op.sides(sizes, std::span(&operand, 1));
  for (int64_t o = 0; o < op.channels; ++o)
    for (int64_t r = 0; r < result.height.known().value(); ++r)
      for (int64_t s = 0; s < result.width.known().value(); ++s) {
        Term y = op.element(a, 0, {a.literal(o), a.literal(r), a.literal(s)});
        Term wanted = scattered.try_emplace({o, r, s}, a.literal(0)).first->second;
        prover.claim((y - wanted).value == 0, "the sums are equal");
      }
  return prover.verdict();
}

ConvTranspose alongARow(int64_t kernel, int64_t stride, int64_t dilation, int64_t pad) {
  return with<ConvTranspose>([&](ConvTranspose &op) {
    op.channels = 1, op.kernel = {1, kernel}, op.stride = {1, stride}, op.dilation = {1, dilation};
    op.pad = {0, pad, 0, 0}, op.outputPad = {0, std::max(stride, dilation) - 1};
  });
}

TEST(GeometryProofs, ConvTransposeGathersWhatTheSpecificationScatters) {
  for (int64_t kernel = 1; kernel <= 4; ++kernel)
    for (int64_t stride = 1; stride <= 3; ++stride)
      for (int64_t dilation = 1; dilation <= 3; ++dilation)
        for (int64_t pad : {0, 1, 2})
          EXPECT_EQ(gathersWhatIsScattered(alongARow(kernel, stride, dilation, pad), 1, {1, 3}),
                    kProved)
              << kernel << ", " << stride << ", " << dilation << ", " << pad;
  auto grouped = with<ConvTranspose>([](ConvTranspose &op) {
    op.channels = 6, op.groups = 2, op.kernel = {3, 2}, op.stride = {2, 1}, op.dilation = {1, 2};
    op.pad = {1, 0, 0, 1};
  });
  EXPECT_EQ(gathersWhatIsScattered(grouped, 4, {2, 2}), kProved);
}

struct PadsTheFarSide : ConvTranspose {
  Term element(OpenSum &a, int result, const Point<OpenSum> &at) const {
    ConvTranspose swapped = *this;
    std::swap(swapped.pad[1], swapped.pad[3]);
    return swapped.element(a, result, at);
  }
};

TEST(GeometryProofs, CatchesAWrongGather) {
  EXPECT_THAT(gathersWhatIsScattered(PadsTheFarSide{alongARow(3, 2, 1, 1)}, 1, {1, 3}),
              StartsWith(refuted("the sums are equal")));
}

// ---- The load-time plan ----

/// That no decode within the planned sides forms anything larger than the plan did. By induction
/// over the operators, every N of the certificate is then an upper bound.
template <class Op> std::string planCovers(Op op, const Operands &operands) {
  Prover prover;
  Arithmetic a(prover);
  wire(op, operands);
  std::vector<Term> scalars{a.any("a", Sizes::kScalarRange), a.any("b", Sizes::kScalarRange)};
  Sizes plan(prover), decode(prover, scalars);
  std::vector<Sizes::Sides> planned, actual;
  auto covers = [](const Sizes::Sides &large, const Sizes::Sides &small) {
    return small.height.value <= large.height.value && small.width.value <= large.width.value;
  };
  for (size_t count = 0; count < operands.size(); ++count) {
    planned.push_back({plan.any("H", kSideRange), plan.any("W", kSideRange)});
    actual.push_back({decode.any("h", kSideRange), decode.any("w", kSideRange)});
    prover.assume(covers(planned.back(), actual.back()));
  }
  prover.claim(covers(op.sides(plan, std::span<const Sizes::Sides>(planned)),
                      op.sides(decode, std::span<const Sizes::Sides>(actual))),
               "the result is within the plan's");
  for (auto formed : {&Sizes::formedSides, &Sizes::formedElements})
    for (size_t index = 0; index < (plan.*formed).size(); ++index)
      prover.claim((decode.*formed)[index].value <= (plan.*formed)[index].value,
                   "a formed size is within the plan's");
  return prover.verdict();
}

TEST(GeometryProofs, ThePlanCoversEverySmallerDecode) {
  auto check = []<class Op>(const Op &op, const Operands &operands) {
    EXPECT_EQ(planCovers(op, operands), kProved) << Op::kName;
  };
  forEachMove(check);
  for (int64_t stride : {1, 2, 3}) {
    auto window = [&](Convolution &op) {
      op.channels = 2, op.kernel = {3, 2}, op.stride = {stride, 2}, op.dilation = {2, 1};
      op.pad = {1, 0, 4, 2};
    };
    check(with<Conv>(window), {{1}});
    check(with<ConvTranspose>(window), {{1}});
  }
  check(with<FullyConnected>([](auto &op) { op.channels = 3; }), {{2}, {3}, {3}});
  check(Gram{}, {{2}, {2}});
  check(Apply{}, {{2}, {2}});
  check(Mean{}, {{1}});
  check(Reduce{}, {{2}});
  check(Add{}, {{1}, {1}}); // every element-wise operator has this shape rule, and so has warp
}

/// Pads to a multiple of 4 and then by what it added again, so 5 grows larger than 8 does.
struct Overshooting : PadRep {
  Sizes::Sides sides(Sizes &s, std::span<const Sizes::Sides> operands) const {
    Sizes::Sides padded = PadRep::sides(s, operands);
    return {padded.height * 2 - operands[0].height, padded.width};
  }
};

TEST(GeometryProofs, CatchesAShapeRuleThatIsNotMonotonic) {
  EXPECT_THAT(planCovers(with<Overshooting>([](auto &op) { op.multiple = 4; }), {{1}}),
              StartsWith(refuted("the result is within the plan's")));
}

} // namespace
} // namespace waiops::proofs
