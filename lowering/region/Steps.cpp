#include "lowering/region/Steps.h"

#include "dialect/ir/KernelOps.h"
#include "lowering/region/Binary.h"
#include "lowering/region/Ranges.h"

#include <mlir/Dialect/SCF/IR/SCF.h>

namespace waiops::lowering {
namespace {

namespace arith = mlir::arith;
namespace scf = mlir::scf;

constexpr int64_t kAccessSteps = 8, kRootSteps = 8, kTurnSteps = 2;
/// No GPU has an instruction for it, but a constant divisor becomes a product.
constexpr int64_t kDivisionSteps = 24, kConstantDivisionSteps = 4;

int64_t mostTurnsOf(scf::ForOp loop) {
  if (auto most = loop->getAttrOfType<mlir::IntegerAttr>(attr::kMostTurns))
    return most.getInt();
  return RangeAnalysis().of(loop.getUpperBound()).hull().hi;
}

int64_t stepsOfArithmetic(mlir::Operation &op) {
  auto isWide = [](mlir::Type type) { return type.isInteger(64); };
  int64_t words = llvm::any_of(op.getOperandTypes(), isWide) ? 2 : 1;
  std::optional<Binary> kind = binaryOf(&op);
  if (kind != Binary::Quotient && kind != Binary::Remainder)
    return kind == Binary::Multiply ? words * words : words;
  bool byConstant = op.getOperand(1).getDefiningOp<arith::ConstantIntOp>() != nullptr;
  return words * words * (byConstant ? kConstantDivisionSteps : kDivisionSteps);
}

int64_t stepsOfOperation(mlir::Operation &op) {
  if (auto loop = mlir::dyn_cast<scf::ForOp>(op))
    return mostTurnsOf(loop) * (kTurnSteps + stepsOf(*loop.getBody()));
  if (auto branch = mlir::dyn_cast<scf::IfOp>(op))
    return std::max(stepsOf(*branch.thenBlock()), stepsOf(*branch.elseBlock()));
  if (mlir::isa<arith::ConstantOp, ir::PerColumnOp, ir::ParameterOp>(op))
    return 0;
  if (mlir::isa<ir::ReadOp, ir::LookupOp, ir::WriteOp>(op))
    return kAccessSteps;
  return mlir::isa<ir::RootOp>(op) ? kRootSteps : stepsOfArithmetic(op);
}

} // namespace

int64_t stepsOf(mlir::Block &block) {
  int64_t steps = 0;
  for (mlir::Operation &op : block.without_terminator())
    steps += stepsOfOperation(op);
  return steps;
}

} // namespace waiops::lowering
