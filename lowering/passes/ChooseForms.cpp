// waiops-choose-forms: wide, narrow, guarded or tiled, from the certificate's intervals.

#include "lowering/passes/Passes.h"
#include "lowering/program/GraphFacts.h"
#include "lowering/program/Sum.h"

#include <llvm/Support/FormatVariadic.h>

namespace waiops::lowering {

#define GEN_PASS_DEF_CHOOSEFORMS
#include "lowering/passes/Passes.h.inc"

namespace {

/// Below this many products at a position, a tile would be mostly padding.
constexpr int64_t kLeastTiledProducts = 256;
/// Past this many limb products, 64-bit arithmetic is no slower.
constexpr int64_t kMostUsefulLimbs = 9;
/// A guard costs a dispatch and a test in the producer, so it needs a sum of some length, and it
/// must let through values that real data might have.
constexpr int64_t kLeastGuardedProducts = 8, kLeastGuard = 15;

struct Decision {
  std::string form, reason;
  int64_t limbs = 0, guard = 0;
};

std::string spell(Interval range) { return llvm::formatv("[{0}, {1}]", range.lo, range.hi); }

/// Empty if the sum is to be tiled.
std::string objectionToTiling(const Sum &sum, const Machine &machine) {
  if (machine.mode == Mode::Wide || machine.mode == Mode::Untiled)
    return llvm::formatv("the mode is {0}", nameOf(machine.mode));
  if (!sum.activationRange.fits32())
    return "its activations, " + spell(sum.activationRange) + ", need more than 4 limbs";
  if (weightLimbs(sum.weightRange) > 4)
    return "its weights, " + spell(sum.weightRange) + ", need more than 4 limbs";
  if (sum.pieces() == 0)
    return "its limbs' sums would pass 32 bits even in pieces";
  if (!arrange(sum, 1, machine))
    return "its phases or its window are too large to tile";
  if (machine.mode == Mode::Tiled)
    return {};
  if (sum.limbProducts() > kMostUsefulLimbs)
    return llvm::formatv("{0} limb products cost more than one wide one", sum.limbProducts());
  int64_t products = sum.outputs * sum.inputs * sum.taps();
  if (products < kLeastTiledProducts && sum.inputs * sum.groups < 32)
    return llvm::formatv("{0} products at a position would not fill a tile", products);
  return {};
}

/// The greatest magnitude of the activations at which every partial sum fits 32 bits.
int64_t guardOf(const Sum &sum) {
  __int128 guard = INT32_MAX;
  auto magnitudeOf = [](__int128 x) { return x < 0 ? -x : x; };
  for (int64_t output = 0; output < sum.outputs; ++output) {
    __int128 magnitude = 0;
    for (int64_t input = 0; input < sum.inputs; ++input)
      for (int64_t tap = 0; tap < sum.taps(); ++tap)
        magnitude += magnitudeOf(
            sum.conv.weights[sum.firstWeight(output) + input * sum.inputStride() + tap]);
    __int128 room = INT32_MAX - magnitudeOf(sum.conv.bias.empty() ? 0 : sum.conv.bias[output]);
    guard = std::min(guard, room < 0 ? 0 : room / std::max<__int128>(magnitude, 1));
  }
  return int64_t(guard);
}

Decision tiled(const Sum &sum, const Machine &machine) {
  switch (machine.innerProduct()) {
  case InnerProduct::Matrix:
    return {"tiled.matrix", {}, sum.limbProducts()};
  case InnerProduct::Dot:
    return {"tiled.dot", "the target has no int8 matrices of a usable shape", sum.limbProducts()};
  case InnerProduct::Scalar:
    break;
  }
  return {"tiled.scalar", "the target has no int8 matrices or packed dot products",
          sum.limbProducts()};
}

Decision decide(mlir::Operation *op, const Machine &machine) {
  if (machine.mode == Mode::Wide)
    return {"wide", "the mode is wide"};
  std::optional<Sum> sum(sumShapeOf(op));
  std::string reason = sum ? objectionToTiling(*sum, machine) : "";
  if (sum && reason.empty())
    return tiled(*sum, machine);

  Interval values = ir::workingValuesOf(op).working;
  for (mlir::Value operand : dataOperandsOf(op))
    values = hull(values, hullOf(operand));
  if (values.fits32())
    return {"narrow", reason};
  reason += (reason.empty() ? "" : "; ") + ("its values, " + spell(values) + ", pass 32 bits");

  // A producer binds a flag for each guarded result, and subpos_split has no room for four.
  if (sum && sum->isStatic() && !sum->activations.getDefiningOp<ir::SubposSplitOp>() &&
      sum->inputs * sum->taps() >= kLeastGuardedProducts) {
    int64_t guard = guardOf(*sum);
    Interval range = hullOf(sum->activations);
    if (guard >= kLeastGuard && range.lo <= guard && range.hi >= -guard)
      return {"guarded", reason, 0, guard};
  }
  return {"wide", reason};
}

struct ChooseForms : impl::ChooseFormsBase<ChooseForms> {
  void runOnOperation() override {
    Machine machine = machineOf(getOperation());
    mlir::Builder builder(getOperation());
    for (ir::GraphOp graph : getOperation().getOps<ir::GraphOp>()) {
      if (mlir::failed(requireCertified(graph)))
        return signalPassFailure();
      for (mlir::Operation &op : operatorsOf(graph)) {
        Decision decision = decide(&op, machine);
        op.setAttr(attr::kForm, builder.getStringAttr(decision.form));
        if (!decision.reason.empty())
          op.setAttr(attr::kReason, builder.getStringAttr(decision.reason));
        if (decision.limbs != 0)
          op.setAttr(attr::kLimbs, builder.getI64IntegerAttr(decision.limbs));
        if (decision.guard != 0)
          op.setAttr(attr::kGuard, builder.getI64IntegerAttr(decision.guard));
      }
    }
  }
};

} // namespace
} // namespace waiops::lowering
