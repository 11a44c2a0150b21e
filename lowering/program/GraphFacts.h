// What several passes ask of a certified, annotated graph. Internal.
#pragma once

#include "dialect/ir/Operators.h"
#include "dialect/ir/Rules.h"
#include "lowering/plan/Storage.h"
#include "lowering/program/Annotations.h"

namespace waiops::lowering {

inline mlir::Block &blockOf(ir::GraphOp graph) { return graph.getBodyRegion().front(); }
inline auto operatorsOf(ir::GraphOp graph) { return blockOf(graph).without_terminator(); }

/// The outputs, and then each state's next value.
inline mlir::OperandRange resultsOf(ir::GraphOp graph) { return graph.getOutputOp().getOperands(); }

/// The operands whose elements are read, and not only their shape.
inline mlir::OperandRange dataOperandsOf(mlir::Operation *op) {
  return op->getOperands().drop_back(mlir::isa<ir::ExpandOp, ir::CropToOp>(op) ? 1 : 0);
}

/// The operators whose elements some result needs, in order.
inline llvm::SmallVector<mlir::Operation *> liveOperatorsOf(ir::GraphOp graph) {
  llvm::DenseSet<mlir::Operation *> needed;
  for (mlir::Value result : resultsOf(graph))
    needed.insert(result.getDefiningOp());
  llvm::SmallVector<mlir::Operation *> live;
  for (mlir::Operation &op : llvm::reverse(operatorsOf(graph)))
    if (needed.contains(&op)) {
      live.push_back(&op);
      for (mlir::Value operand : dataOperandsOf(&op))
        needed.insert(operand.getDefiningOp());
    }
  std::ranges::reverse(live);
  return live;
}

/// Over all channels.
inline Interval hullOf(mlir::Value tensor) {
  llvm::ArrayRef<Interval> bounds = mlir::cast<ir::TensorType>(tensor.getType()).getBounds();
  Interval all = bounds.empty() ? Interval::of<int64_t>() : bounds.front();
  for (Interval channel : bounds)
    all = hull(all, channel);
  return all;
}

inline bool isTiled(mlir::Operation *op) { return textAt(op, attr::kForm).starts_with("tiled"); }

/// What waiops-choose-storage chose for an input or a stored result.
inline Storage storageOf(mlir::Value tensor) {
  auto input = mlir::dyn_cast<mlir::BlockArgument>(tensor);
  mlir::Operation *owner = input ? input.getOwner()->getParentOp() : tensor.getDefiningOp();
  auto chosen = owner->getAttrOfType<mlir::DenseI64ArrayAttr>(attr::kStorage);
  size_t index = input ? 2 * input.getArgNumber() : 0;
  return chosen ? Storage{chosen[index], chosen[index + 1]} : storageFor(hullOf(tensor));
}

inline mlir::LogicalResult requireCertified(ir::GraphOp graph) {
  for (mlir::Operation &op : operatorsOf(graph))
    if (mlir::cast<ir::TensorType>(op.getResult(0).getType()).getBounds().empty())
      return op.emitOpError("has no bounds; run --waiops-certify first");
  return mlir::success();
}

} // namespace waiops::lowering
