// A program's kernels as native functions. Internal.
#pragma once

#include "lowering/plan/Machine.h"
#include "lowering/region/Layout.h"

#include <mlir/IR/BuiltinOps.h>

#include <map>

namespace waiops::lowering::cpu {

struct EmittedKernel {
  Layout layout;
  std::vector<int32_t> constants;
  size_t function; ///< Kernels that differ only in their arguments share one.
  /// A workgroup covers this much of the window's sites; or, of `flattened`, this many pixels.
  int64_t rows = 1, columns = 1;
  ir::BufferOp flattened;
};

/// A module of functions in the arith, vector, scf and LLVM dialects.
class KernelModule {
public:
  struct Function {
    std::string name;
    int64_t scratchBytes;
    mlir::Operation *op; ///< Until the module is lowered.
  };

  KernelModule(mlir::MLIRContext *context, Machine machine);

  EmittedKernel add(ir::KernelOp kernel);

  mlir::OwningOpRef<mlir::ModuleOp> module;
  std::vector<Function> functions;

private:
  /// Gives the number of an equal function, and erases `fresh`, or else adds it.
  size_t share(const Function &fresh);

  Machine machine;
  std::multimap<size_t, size_t> numbersByHash;
};

} // namespace waiops::lowering::cpu
