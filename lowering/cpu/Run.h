// Emits a kernel's region as vector code, for a run of adjacent columns. Internal.
#pragma once

#include "lowering/cpu/Arguments.h"
#include "lowering/plan/Columns.h"

#include <mlir/Dialect/SCF/IR/SCF.h>

namespace waiops::lowering::cpu {

/// Each column is a lane. What does not depend on the column stays a scalar.
class Run {
public:
  /// `first` is a live column and a multiple of `lanes`, which divides the period. Lanes that are
  /// not live hold junk, and are stored only as padding. Whatever the position does not change is
  /// emitted here, so make it outside the loops over positions.
  Run(Arguments &arguments, mlir::Region &region, Columns columns, int64_t lanes, Lanes first);

  /// Emits the rest, and returns what the region gives.
  Values evaluate(llvm::ArrayRef<Lanes> blockArguments);

private:
  Values emit(mlir::Block &nested);
  Values emit(mlir::Operation *op);
  Values widen(Values all);
  Lanes operand(mlir::Operation *op, unsigned index);
  Lanes perColumn(llvm::ArrayRef<int64_t> list);
  bool readsAdjacentChannels(ir::ReadOp read) const;
  Lanes read(ir::ReadOp op);
  void write(ir::WriteOp op);
  void raise(ir::RaiseOp op);
  Values loop(mlir::scf::ForOp op);
  void bind(mlir::ValueRange names, llvm::ArrayRef<Lanes> all);

  Arguments &arguments;
  Emitter &e;
  mlir::Block &block;
  Columns columns;
  int64_t lanes;
  Lanes first, channel; ///< Of the first lane.
  llvm::DenseMap<mlir::Value, Lanes> values;
  llvm::DenseSet<mlir::Operation *> hoisted;
  llvm::DenseMap<mlir::Operation *, Lanes> adjacent; ///< The first channel of such reads.
};

} // namespace waiops::lowering::cpu
