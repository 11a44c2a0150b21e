// What a dispatch passes to a kernel: buffers, sizes and constants. Internal.
#pragma once

#include "dialect/ir/KernelOps.h"
#include "lowering/kernels/spirv/Emitter.h"

#include <map>

namespace waiops::lowering::spirv {

/// What the bundle needs to know to dispatch a kernel.
struct Layout {
  explicit Layout(ir::KernelOp kernel);

  /// Binding 0 is the kernel's constants. These follow, and then the graph's lists if any are read.
  llvm::SmallVector<mlir::Value> buffers;
  llvm::SmallVector<bool> written;

  /// The parameters are the row window, a base for each binding, the sizes, and then the offset in
  /// bytes of each list. So kernels that differ only in those are one pipeline.
  struct Size {
    mlir::Value value;
    bool high = false;
    bool operator==(const Size &) const = default;
  };
  llvm::SmallVector<Size> sizes;
  llvm::SmallVector<llvm::StringRef> lists;

  int64_t bindings() const { return 1 + int64_t(buffers.size()) + (lists.empty() ? 0 : 1); }
  int64_t parameters() const { return 2 + bindings() + int64_t(sizes.size() + lists.size()); }
};

/// The emitter of one kernel, with the means to reach its arguments.
class Arguments {
public:
  /// `pinned` keeps the driver from sinking loads of tensors to their use.
  Arguments(ir::KernelOp kernel, Emitter::Interface interface, bool pinned);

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
  Word lookUp(ir::LookupOp lookup, Word index);
  /// Copies the short tables of `region` to shared memory. A barrier must follow.
  void stageTables(mlir::Region &region, Word thread, int64_t threads, bool hasBytes);

  Layout layout;
  Emitter e;
  std::vector<int32_t> pool; ///< The contents of binding 0.

private:
  Word baseOf(int binding, int64_t words) { return e.parameter(2 + binding) * (4 / words); }
  int bindingOf(mlir::Value buffer) const;

  struct Table {
    int array;
    int64_t offset;
  };
  std::map<std::vector<int32_t>, int64_t> pooled;
  llvm::DenseMap<mlir::Attribute, Table> tables;
};

} // namespace waiops::lowering::spirv
