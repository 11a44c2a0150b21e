// conv, conv_transpose, fully_connected, apply and gram, seen as one kind of sum. Internal.
#pragma once

#include "dialect/ops/Conv.h"
#include "lowering/plan/Machine.h"
#include "lowering/plan/Phases.h"

#include <mlir/IR/Operation.h>

namespace waiops::lowering {

/// Sets of 32-bit sums that a tiled kernel can hold for each column.
inline constexpr int64_t kMostAccumulators = 8;

/// What an operator's fields say of it, without a look at the weights.
struct SumShape {
  enum class Kind { Conv, Transpose, FullyConnected, Apply, Gram };

  Kind kind = Kind::Conv;
  ops::Convolution conv; ///< For the kinds whose weights are static.
  bool transposeWeights = false;
  mlir::Value activations, weights, bias; ///< The last two when they arrive with each decode.
  int64_t groups = 1, outputs = 1;
  int64_t inputs = 1; ///< Of each group. For a gram, the positions in one piece of the plane.
  bool padded = false;

  bool isStatic() const { return kind == Kind::Conv || kind == Kind::Transpose; }
  int64_t taps() const { return isStatic() ? conv.taps() : 1; }
  int64_t groupOf(int64_t output) const { return output / (outputs / groups); }

  /// The static weights of one output and one input of its group start at
  /// `firstWeight(output) + input·inputStride()`.
  int64_t firstWeight(int64_t output) const;
  int64_t inputStride() const { return (kind == Kind::Conv ? 1 : outputs / groups) * taps(); }

  AxisPhases phases(ops::Axis axis) const;
};

/// Nothing for an operator that is not a sum.
std::optional<SumShape> sumShapeOf(mlir::Operation *op);

/// A sum with the ranges of its factors, and the limbs that those are cut into.
struct Sum : SumShape {
  /// Reads every static weight.
  explicit Sum(const SumShape &shape);

  Interval activationRange; ///< With 0 counted in if the sum is padded.
  Interval weightRange;

  Storage activationLimbs() const { return recentre(activationRange); }
  int64_t limbProducts() const { return activationLimbs().bytes * weightLimbs(weightRange); }
  int64_t powers() const { return activationLimbs().bytes + weightLimbs(weightRange) - 1; }

  /// The most that each power's sum can reach, for one output. Only every `pieces`-th input from
  /// `piece` on is counted.
  std::vector<int64_t> limbSumBounds(int64_t output, int64_t piece, int64_t pieces) const;
  /// Into how many pieces the inputs must be dealt for every limb's sum to fit 32 bits; 0 if that
  /// takes more accumulators than there are.
  int64_t pieces() const;
};

/// How a sum meets the tile loop.
struct Arrangement {
  AxisPhases rows, columns;
  /// Whether the loader lays an axis's taps out along the depth, so that the tile loop sees only
  /// one. Few input channels unfold the columns, and a halo too large for shared memory the rows
  /// too.
  bool columnsUnfolded = false, rowsUnfolded = false;
};

/// Nothing if the sum is too large for any arrangement, which does not depend on `terms`.
std::optional<Arrangement> arrange(const Sum &sum, int64_t terms, const Machine &machine);

} // namespace waiops::lowering
