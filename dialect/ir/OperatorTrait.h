// Marks the operations that are operators of SPEC §4. Internal.
#pragma once

#include <mlir/IR/OpImplementation.h>

namespace waiops::ir {

/// The attributes that an operator has beside its fields.
inline constexpr llvm::StringLiteral kNamesAttr = "names", kIndexAttr = "index",
                                     kPositionsAttr = "positions";

/// Checks the fields and the graph rules; and, where the operands have bounds, that the operator
/// has what it needs and that the results' bounds hold what its rule gives.
mlir::LogicalResult verifyOperator(mlir::Operation *op);

/// Names SSA values as the graph file names the tensors.
void nameResults(mlir::Operation *op, mlir::OpAsmSetValueNameFn setName);

template <class Op> struct OperatorTrait : mlir::OpTrait::TraitBase<Op, OperatorTrait> {
  static mlir::LogicalResult verifyTrait(mlir::Operation *op) { return verifyOperator(op); }
};

inline bool isOperator(mlir::Operation *op) { return op->hasTrait<OperatorTrait>(); }

} // namespace waiops::ir
