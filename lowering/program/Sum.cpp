#include "lowering/program/Sum.h"

#include "dialect/ops/Integers.h"
#include "lowering/plan/Tiling.h"
#include "lowering/program/GraphFacts.h"

namespace waiops::lowering {
namespace {

/// A gram is summed over pieces of the plane this long, each by its own workgroups.
constexpr int64_t kGramPiece = 256;

struct Numbers : ops::Integers<Numbers, int64_t> {
  static int64_t literal(int64_t value) { return value; }
};

bool readsPadding(const ops::Conv &conv) {
  return llvm::any_of(conv.pad, [](int64_t pad) { return pad > 0; });
}

bool readsPadding(const ops::ConvTranspose &conv) {
  return llvm::any_of(std::array{ops::Rows, ops::Columns}, [&](ops::Axis axis) {
    return conv.extent(axis) + conv.outputPad[axis] > conv.stride[axis];
  });
}

/// Whether the least tile of the arrangement leaves room in shared memory and in registers.
bool haloFits(const Sum &sum, const Arrangement &arrangement, int64_t terms,
              const Machine &machine) {
  constexpr int64_t kMostTapRows = 8, kMostFragments = 24;
  Contraction contraction;
  contraction.rows = arrangement.rows.taps;
  if (!arrangement.columnsUnfolded)
    contraction.columns = arrangement.columns.taps;
  contraction.activation = sum.activationLimbs();
  contraction.weightLimbs = weightLimbs(sum.weightRange);
  contraction.terms = terms;
  Tile least;
  least.fragments = machine.hasMatrices() ? 1 : 4;
  return contraction.rows.most() <= kMostTapRows &&
         contraction.rows.most() * contraction.planes() <= kMostFragments &&
         Tiling(contraction, Columns::of(16), least, machine).objection().empty();
}

} // namespace

int64_t SumShape::firstWeight(int64_t output) const {
  if (kind == Kind::Conv)
    return output * inputs * taps();
  int64_t perGroup = outputs / groups;
  return (groupOf(output) * inputs * perGroup + output % perGroup) * taps();
}

AxisPhases SumShape::phases(ops::Axis axis) const {
  if (!isStatic())
    return {};
  auto *rule = kind == Kind::Conv ? phasesOfConv : phasesOfTranspose;
  return rule(conv.kernel[axis], conv.stride[axis], conv.dilation[axis], conv.pad[axis]);
}

std::optional<SumShape> sumShapeOf(mlir::Operation *op) {
  ops::Operator rules = ir::rulesOf(op);
  SumShape sum;
  auto takeConvolution = [&](const auto &conv, Sum::Kind kind) {
    sum.kind = kind;
    sum.conv = conv;
    sum.activations = op->getOperand(0);
    sum.groups = conv.groups;
    sum.inputs = conv.inputsPerGroup();
    sum.padded = readsPadding(conv);
  };
  auto takeGrouped = [&](const ops::Grouped &grouped, Sum::Kind kind, int64_t inputs) {
    sum.kind = kind;
    sum.weights = op->getOperand(0);
    sum.activations = op->getOperand(1);
    sum.groups = grouped.groups;
    sum.inputs = inputs;
  };
  if (auto *conv = std::get_if<ops::Conv>(&rules)) {
    takeConvolution(*conv, Sum::Kind::Conv);
  } else if (auto *transpose = std::get_if<ops::ConvTranspose>(&rules)) {
    takeConvolution(*transpose, Sum::Kind::Transpose);
  } else if (auto *dense = std::get_if<ops::FullyConnected>(&rules)) {
    sum.kind = Sum::Kind::FullyConnected;
    sum.transposeWeights = dense->transposeWeights;
    sum.activations = op->getOperand(0);
    sum.weights = op->getOperand(1);
    sum.bias = dense->hasBias ? op->getOperand(2) : nullptr;
    sum.inputs = dense->inputChannels;
  } else if (auto *apply = std::get_if<ops::Apply>(&rules)) {
    takeGrouped(*apply, Sum::Kind::Apply, apply->groupSize());
  } else if (auto *gram = std::get_if<ops::Gram>(&rules)) {
    takeGrouped(*gram, Sum::Kind::Gram, std::min(kGramPiece, roundUp(gram->positions, 32)));
  } else {
    return std::nullopt;
  }
  sum.outputs = ir::channelsOf(op->getResult(0));
  return sum;
}

Sum::Sum(const SumShape &shape)
    : SumShape(shape),
      activationRange(padded ? hull(hullOf(activations), {}) : hullOf(activations)),
      weightRange(isStatic() ? conv.weights.hullWithZero() : hull(hullOf(weights), {})) {}

std::vector<int64_t> Sum::limbSumBounds(int64_t output, int64_t piece, int64_t pieces) const {
  Numbers integers;
  std::vector<int64_t> bounds(powers(), 0);
  for (int64_t limb = 0; limb < weightLimbs(weightRange); ++limb) {
    int64_t magnitude = isStatic() ? 0 : 128 * ceilDivide(inputs, pieces);
    for (int64_t input = piece; input < inputs && isStatic(); input += pieces)
      for (int64_t at = firstWeight(output) + input * inputStride(), end = at + taps(); at < end;
           ++at)
        magnitude += std::abs(weightLimb(integers, conv.weights[at], limb));
    for (int64_t other = 0; other < activationLimbs().bytes; ++other)
      bounds[limb + other] += 128 * magnitude;
  }
  return bounds;
}

int64_t Sum::pieces() const {
  if (inputs * taps() * 4 * 128 * 128 <= INT32_MAX)
    return 1;
  auto fits = [&](int64_t pieces) {
    for (int64_t output = 0; output < (isStatic() ? outputs : 1); ++output)
      for (int64_t piece = 0; piece < pieces; ++piece)
        if (std::ranges::max(limbSumBounds(output, piece, pieces)) > INT32_MAX)
          return false;
    return true;
  };
  for (int64_t pieces = 1; pieces * powers() <= kMostAccumulators; ++pieces)
    if (fits(pieces))
      return pieces;
  return 0;
}

std::optional<Arrangement> arrange(const Sum &sum, int64_t terms, const Machine &machine) {
  constexpr int64_t kMostColumns = 1 << 18, kMostDepth = 1 << 22, kMostWeights = 1 << 28;
  constexpr int64_t kFewInputs = 8, kFewColumns = 32;
  bool transposed = sum.kind == Sum::Kind::Transpose;
  int64_t phases = transposed ? sum.conv.stride[ops::Rows] * sum.conv.stride[ops::Columns] : 1;
  if (phases > kMostColumns / paddedChannels(sum.outputs))
    return std::nullopt;
  int64_t columns = phases * paddedChannels(sum.outputs);

  Arrangement apart{sum.phases(ops::Rows), sum.phases(ops::Columns)};
  __int128 window = __int128(sharedWindowTaps(apart.rows)) * sharedWindowTaps(apart.columns);
  __int128 groupDepth = window * paddedChannels(sum.inputs);
  bool canUnfold = groupDepth * sum.groups <= kMostDepth && groupDepth * columns <= kMostWeights;
  if (!canUnfold)
    return haloFits(sum, apart, kMostAccumulators / sum.powers(), machine) ? std::optional(apart)
                                                                           : std::nullopt;

  // With few columns, all phases of a transposed convolution fit in one fragment of weights.
  if (phases > 1 && columns > kFewColumns && haloFits(sum, apart, terms, machine))
    return apart;
  Arrangement together{sharedWindow(apart.rows), sharedWindow(apart.columns)};
  together.columnsUnfolded =
      sum.groups == 1 && sum.inputs <= kFewInputs && together.columns.taps.most() > 1;
  if (!haloFits(sum, together, terms, machine))
    together.columnsUnfolded = together.rowsUnfolded = true;
  return together;
}

} // namespace waiops::lowering
