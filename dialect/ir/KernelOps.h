// The operations of the kernel layer. Internal.
#pragma once

#include <mlir/Bytecode/BytecodeOpInterface.h>
#include <mlir/IR/Builders.h>
#include <mlir/IR/BuiltinTypes.h>
#include <mlir/IR/OpImplementation.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>

#define GET_OP_CLASSES
#include "dialect/ir/KernelOps.h.inc"

namespace waiops::ir {

/// The values of `waiops.kernel`'s `stage`.
namespace stage {
inline constexpr llvm::StringLiteral kInitialise = "initialise", kImport = "import",
                                     kCompute = "compute", kExport = "export";
} // namespace stage

/// The values of `waiops.buffer`'s `role`.
namespace role {
inline constexpr llvm::StringLiteral kWorking = "working", kInput = "input", kOutput = "output",
                                     kTransfer = "transfer", kResident = "resident";
} // namespace role

/// The operation that defines `buffer`, a memref of a program.
inline BufferOp bufferOf(mlir::Value buffer) { return buffer.getDefiningOp<BufferOp>(); }

} // namespace waiops::ir
