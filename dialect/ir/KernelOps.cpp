#include "dialect/ir/KernelOps.h"

#include "dialect/ir/Dialect.h"

#define GET_OP_CLASSES
#include "dialect/ir/KernelOps.cpp.inc"

namespace waiops::ir {

void WaiopsDialect::registerKernelOps() {
  addOperations<
#define GET_OP_LIST
#include "dialect/ir/KernelOps.cpp.inc"
      >();
}

mlir::LogicalResult KernelOp::verify() {
  if (!llvm::is_contained({stage::kInitialise, stage::kImport, stage::kCompute, stage::kExport},
                          getStage()))
    return emitOpError("has the unknown stage ") << getStageAttr();
  llvm::ArrayRef<int64_t> columns = getColumns();
  if (columns.size() != 4 || llvm::any_of(columns, [](int64_t n) { return n < 1; }) ||
      columns[0] > columns[1])
    return emitOpError("needs columns [channels, period, phases down, phases across], all "
                       "positive, with the channels inside the period");
  if (getBody().getNumArguments() < 2)
    return emitOpError("needs a body that takes a row and a column");
  bool tiled = getContraction().has_value();
  if (tiled == getLoader().empty() || getExtent().size() != (tiled ? 2 : 0))
    return emitOpError("needs a contraction, a loader and its extent together");
  if (int(!getWeights().empty()) + int(bool(getPacked())) != int(tiled))
    return emitOpError("needs either weights or a packed buffer if it is tiled, and else neither");
  return mlir::success();
}

mlir::LogicalResult LookupOp::verify() {
  if (getValues().has_value() == getResource().has_value())
    return emitOpError("needs either values or a resource");
  return mlir::success();
}

mlir::LogicalResult WriteOp::verify() {
  bool pair = getWords().size() == 2 && getBuffer().getType().getElementTypeBitWidth() == 64;
  if (getWords().size() != 1 && !pair)
    return emitOpError("takes one value, or two words for a buffer of i64");
  return mlir::success();
}

} // namespace waiops::ir
