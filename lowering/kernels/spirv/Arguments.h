// What a dispatch passes to a kernel: buffers, sizes and constants. Internal.
#pragma once

#include "lowering/kernels/spirv/Emitter.h"
#include "lowering/region/Layout.h"

#include <map>

namespace waiops::lowering::spirv {

/// The emitter of one kernel, with the means to reach its arguments.
class Arguments {
public:
  /// Whether the driver must keep a buffer's loads between the barriers where they stand, and not
  /// sink them to their use.
  using Pinned = llvm::function_ref<bool(mlir::Value)>;

  Arguments(ir::KernelOp kernel, Emitter::Interface interface, Pinned pinned);

  Word firstRow() { return e.parameter(0); }
  Word endRow() { return e.parameter(1); }
  Word size(mlir::Value value, bool high = false);

  /// `index` counts vectors of `words` words from the buffer's base.
  Word load(mlir::Value buffer, Word index, int64_t words);
  void store(mlir::Value buffer, Word index, llvm::ArrayRef<Word> words);
  void raise(mlir::Value flag);

  /// `count` entries of `values` from `first`, a multiple of `count`.
  Words constants(llvm::ArrayRef<int64_t> values, Word first, int64_t count);
  Word constant(llvm::ArrayRef<int64_t> values, Word index) {
    return constants(values, index, 1)[0];
  }
  /// A literal, or for a pooled constant a load.
  Word number(mlir::arith::ConstantIntOp constant);
  Word lookUp(ir::LookupOp lookup, Word index);
  /// Copies the short tables of `region` to shared memory. A barrier must come before that region
  /// runs. Other regions may run sooner, and so never read the copies.
  void stageTables(mlir::Region &region, Word thread, int64_t threads, bool hasBytes);

  Layout layout;
  Emitter e;
  std::vector<int32_t> pool; ///< The contents of binding 0.

private:
  Word baseOf(int binding, int64_t words) {
    return e.parameter(Layout::baseParameterOf(binding)) * (4 / words);
  }
  int bindingOf(mlir::Value buffer) const { return int(layout.bindingOf(buffer)); }

  struct Table {
    int array;
    int64_t offset;
  };
  bool sharesCode; ///< Whether a list is loaded even where its entries could be literals.
  std::map<std::vector<int32_t>, int64_t> pooled;
  llvm::DenseMap<mlir::Operation *, int64_t> pooledNumbers;
  llvm::DenseMap<mlir::Operation *, Table> staged; ///< By the lookups that read them.
};

} // namespace waiops::lowering::spirv
