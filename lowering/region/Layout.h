// The buffers, sizes and lists that a kernel uses, in the order that a dispatch passes them.
// Internal.
#pragma once

#include "dialect/ir/KernelOps.h"

namespace waiops::lowering {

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

  int64_t bindings() const { return listsBinding() + (lists.empty() ? 0 : 1); }
  int64_t bindingOf(mlir::Value buffer) const;
  int64_t listsBinding() const { return 1 + int64_t(buffers.size()); }

  int64_t parameters() const { return firstSizeParameter() + int64_t(sizes.size() + lists.size()); }
  static int64_t baseParameterOf(int64_t binding) { return 2 + binding; }
  int64_t firstSizeParameter() const { return baseParameterOf(bindings()); }
  int64_t parameterOf(Size size) const;
  int64_t parameterOf(llvm::StringRef list) const;
};

} // namespace waiops::lowering
