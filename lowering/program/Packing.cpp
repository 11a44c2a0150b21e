#include "lowering/program/Packing.h"

#include <mlir/IR/IRMapping.h>

namespace waiops::lowering {

Term weightLimbAt(KernelRegion &e, ir::KernelOp kernel, const WeightIndex &at) {
  Contraction sum = contractionOf(kernel);
  Term lastDepth = e.literal(sum.depth.count() - 1);

  mlir::Block &weights = kernel.getWeights().front();
  mlir::IRMapping mapping;
  Term arguments[] = {e.min(at.column, e.literal(columnsOf(kernel).count() - 1)),
                      e.min(at.depth, lastDepth), at.tapRow, at.tapColumn, e.row};
  for (auto [from, to] : llvm::zip(weights.getArguments(), arguments))
    mapping.map(from, to.value);
  for (mlir::Operation &op : weights.without_terminator())
    e.builder().clone(op, mapping);

  Term weight = e.literal(0);
  for (auto [index, given] : llvm::enumerate(weights.getTerminator()->getOperands()))
    weight = e.select(e.equal(at.term, e.literal(int64_t(index))), e.wrap(mapping.lookup(given)),
                      weight);
  weight = e.select(e.less(lastDepth, at.depth), e.literal(0), weight);
  if (sum.weightLimbs == 1)
    return weight;
  // Only the low word matters, whatever the bias does to the rest.
  return weightLimb(e, weight, at.limb);
}

mlir::Value buildPacker(Program &program, ir::KernelOp kernel, PackedShape shape, Spread plan,
                        llvm::function_ref<Term(KernelRegion &)> element) {
  Sizes &sizes = program.sizes;
  bool byRow = contractionOf(kernel).weightsByRow != 0, varies = byRow;
  kernel.getWeights().walk(
      [&](mlir::Operation *op) { varies = varies || mlir::isa<ir::ReadOp, ir::ParameterOp>(op); });
  Sides sides{byRow ? sizes.wrap(kernel.getHeight()) : sizes.literal(1),
              sizes.literal(shape.pixels)};
  mlir::Value buffer =
      program.buffer(kernel.getLabel(), varies ? ir::role::kWorking : ir::role::kResident, sides,
                     shape.channels, signedRange(shape.elementBytes), {shape.elementBytes, 0});
  Columns columns = Columns::of(shape.channels);
  ir::KernelOp packer =
      program.kernel(kernel.getLabel(), varies ? ir::stage::kCompute : ir::stage::kInitialise,
                     sides, columns, kernel);
  packer.setPlanAttr(toAttribute(kernel.getContext(), plan));
  KernelRegion body(packer.getBody(), columns, sides);
  body.write(buffer, element(body));
  body.finish();
  return buffer;
}

} // namespace waiops::lowering
