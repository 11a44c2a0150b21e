// waiops-pack-weights: a tiled kernel's weights, in the order in which its tile loop uses them.
//
// The bundle keeps weights in the graph's own order. Packing is an ordinary kernel, which runs once
// when the model is loaded, or before each decode if the weights arrive with it.

#include "lowering/passes/Passes.h"
#include "lowering/program/CpuPlans.h"
#include "lowering/program/Packing.h"

#include <map>

namespace waiops::lowering {

#define GEN_PASS_DEF_PACKWEIGHTS
#include "lowering/passes/Passes.h.inc"

namespace {

constexpr int64_t kQuadBytes = 16;

/// Which of a unit's columns lies in column `inFragment` of fragment `fragment`. Where the lanes
/// are known, the order leaves each lane with adjacent columns: see `ownerOf`.
Term columnInUnit(const Tiling &tiling, Term fragment, Term inFragment) {
  if (!tiling.finishesInRegisters())
    return fragment * tiling.team.columns + inFragment;
  Digits digits{inFragment};
  Term odd = digits.take(2), lane = digits.take(4);
  return lane * tiling.threadColumns() + fragment * 4 + digits.rest * 2 + odd;
}

/// The limb that belongs in the byte at hand. Tiling gives the order.
Term packedByte(KernelRegion &e, ir::KernelOp kernel, const Tiling &tiling) {
  const Contraction &sum = tiling.sum;
  Digits digits{e.column};
  Term inFragment = digits.take(tiling.team.columns), quad = digits.take(tiling.team.depthQuads());
  Term fragment = digits.take(tiling.tile.fragments), limb = digits.take(sum.weightLimbs);
  Term term = digits.take(sum.terms), tapRow = digits.take(sum.rows.most());
  Term tapColumn = digits.take(sum.columns.most()), step = digits.take(tiling.unitSteps);
  Term unit = e.min(digits.rest, e.literal(tiling.units - 1));

  Term column = unit * tiling.unitColumns() + columnInUnit(tiling, fragment, inFragment);
  Term start = e.lookup(ops::Constants(tiling.unitStart), unit);
  Term depth = (start + step * tiling.team.depthQuads() + quad) * kQuadBytes + e.channel;
  return weightLimbAt(e, kernel, {column, depth, tapRow, tapColumn, term, limb});
}

mlir::Value pack(Program &program, ir::KernelOp kernel, const Tiling &tiling) {
  return buildPacker(program, kernel, {tiling.units * tiling.unitQuads(), kQuadBytes, 1}, Spread{4},
                     [&](KernelRegion &body) { return packedByte(body, kernel, tiling); });
}

struct PackWeights : impl::PackWeightsBase<PackWeights> {
  void runOnOperation() override {
    Machine machine = machineOf(getOperation());
    for (ir::ProgramOp op : getOperation().getOps<ir::ProgramOp>()) {
      Program program(op);
      // The copies of a kernel for different sizes share their weights where the order is the same.
      std::map<std::array<int64_t, 3>, mlir::Value> packed;
      int64_t serial = 0;
      for (ir::KernelOp kernel : llvm::to_vector(op.getOps<ir::KernelOp>())) {
        if (kernel.getWeights().empty() || !kernel.getPlan())
          continue;
        if (machine.target.backend == Target::Backend::Cpu) {
          kernel.getPackedMutable().assign(packForCpu(program, kernel, machine));
        } else {
          Tiling tiling = tilingOf(kernel, machine);
          mlir::Value &buffer = packed[{numberAt(kernel, attr::kLayer, --serial),
                                        tiling.tile.fragments, tiling.unitSteps}];
          if (!buffer)
            buffer = pack(program, kernel, tiling);
          kernel.getPackedMutable().assign(buffer);
        }
        kernel.getWeights().front().erase();
      }
    }
  }
};

} // namespace
} // namespace waiops::lowering
