#include "lowering/region/Layout.h"

#include <mlir/IR/Matchers.h>

namespace waiops::lowering {

Layout::Layout(ir::KernelOp kernel) {
  auto addSize = [&](Size size) {
    if (!mlir::matchPattern(size.value, mlir::m_Constant()) && !llvm::is_contained(sizes, size))
      sizes.push_back(size);
  };
  auto addBuffer = [&](mlir::Value buffer, bool writes) {
    if (llvm::is_contained(buffers, buffer))
      return;
    buffers.push_back(buffer);
    written.push_back(writes);
    addSize({ir::bufferOf(buffer).getWidth()});
  };
  addSize({kernel.getHeight()});
  addSize({kernel.getWidth()});
  for (mlir::Value side : kernel.getExtent())
    addSize({side});
  if (kernel.getPacked())
    addBuffer(kernel.getPacked(), false);
  kernel.walk([&](mlir::Operation *op) {
    if (mlir::isa<ir::ReadOp, ir::WriteOp, ir::RaiseOp>(op))
      addBuffer(op->getOperand(0), !mlir::isa<ir::ReadOp>(op));
    if (auto parameter = mlir::dyn_cast<ir::ParameterOp>(op))
      addSize({parameter.getSize(), parameter.getHigh()});
    auto lookup = mlir::dyn_cast<ir::LookupOp>(op);
    if (auto list = lookup ? lookup.getResourceAttr() : nullptr;
        list && !llvm::is_contained(lists, list.getValue()))
      lists.push_back(list.getValue());
  });
}

int64_t Layout::bindingOf(mlir::Value buffer) const {
  return 1 + (llvm::find(buffers, buffer) - buffers.begin());
}

int64_t Layout::parameterOf(Size size) const {
  return firstSizeParameter() + (llvm::find(sizes, size) - sizes.begin());
}

int64_t Layout::parameterOf(llvm::StringRef list) const {
  return firstSizeParameter() + int64_t(sizes.size()) + (llvm::find(lists, list) - lists.begin());
}

} // namespace waiops::lowering
