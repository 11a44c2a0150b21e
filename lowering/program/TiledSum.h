// Builds the three regions of a tiled kernel from a sum of products. Internal.
#pragma once

#include "lowering/program/Elements.h"

namespace waiops::lowering {

/// Adds kernel number `kernel`, which forms the sum `op` and stores `results`. A `shuffle` between
/// the two becomes the kernel's phases.
ir::KernelOp buildTiledKernel(Tensors &tensors, mlir::Operation *op, mlir::Operation *shuffle,
                              llvm::ArrayRef<mlir::Value> results, int64_t kernel,
                              const Machine &machine);

/// Adds the kernel that sums a gram over each piece of the plane, and gives its buffer, which has a
/// row for each piece.
mlir::Value buildTiledGram(Tensors &tensors, mlir::Operation *op, int64_t kernel, Term positions,
                           const Machine &machine);

} // namespace waiops::lowering
