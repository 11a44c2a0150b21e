// From a module of kernels, through LLVM, to linked code. Internal.
#pragma once

#include "lowering/cpu/Linker.h"
#include "runtime/core/Target.h"

#include <mlir/IR/BuiltinOps.h>

namespace llvm {
class ThreadPoolInterface;
} // namespace llvm

namespace waiops::lowering::cpu {

/// What kernels are made of.
void registerDialects(mlir::DialectRegistry &registry);
void loadDialects(mlir::MLIRContext *context);

/// Leaves only the LLVM dialect, with the target's triple and features.
Status lowerToLlvm(mlir::ModuleOp kernels, InstructionSet instructions);

/// Takes the functions out of `kernels`, lowers them, and compiles batches of them on `threads`,
/// of which the caller may be one.
Result<Image> generateCode(mlir::ModuleOp kernels, InstructionSet instructions,
                           llvm::ThreadPoolInterface &threads);

} // namespace waiops::lowering::cpu
