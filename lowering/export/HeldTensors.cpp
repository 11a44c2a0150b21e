#include "lowering/export/HeldTensors.h"

#include "lowering/region/Layout.h"

#include <set>

namespace waiops::lowering {
namespace {

std::set<uint32_t> dispatchesUsing(mlir::Value buffer, llvm::ArrayRef<ir::KernelOp> dispatched) {
  std::set<uint32_t> numbers;
  for (mlir::Operation *user : buffer.getUsers()) {
    auto kernel = mlir::dyn_cast<ir::KernelOp>(user);
    if (kernel = kernel ? kernel : user->getParentOfType<ir::KernelOp>(); kernel)
      numbers.insert(uint32_t(llvm::find(dispatched, kernel) - dispatched.begin()));
  }
  return numbers;
}

} // namespace

std::unique_ptr<fb::HeldT> describeHeld(ir::PortOp port, llvm::ArrayRef<ir::KernelOp> dispatched,
                                        const llvm::DenseMap<mlir::Value, uint32_t> &buffers) {
  // The edge of a tensor with only one value reads nothing. An import may also raise a guard's
  // flag.
  std::set<uint32_t> edges = dispatchesUsing(port.getBuffer(), dispatched);
  if (edges.size() != 1)
    return nullptr;
  Layout edge(dispatched[*edges.begin()]);
  llvm::erase(edge.buffers, port.getBuffer());
  if (edge.buffers.size() != 1)
    return nullptr;

  ir::BufferOp tensor = ir::bufferOf(edge.buffers.front());
  std::set<uint32_t> life = dispatchesUsing(tensor, dispatched);
  auto held = std::make_unique<fb::HeldT>();
  held->buffer = buffers.at(tensor);
  held->element_bytes = uint8_t(tensor.elementBytes());
  held->offset = int64_t(tensor.getOffset());
  held->pixel_bytes = uint32_t(tensor.pixelBytes());
  // waiops-reuse-buffers gives an input a slot that nothing has had before.
  held->begin_dispatch = tensor.getRole() == ir::role::kInput ? 0 : *life.begin();
  held->end_dispatch = *life.rbegin() + 1;
  held->edge_dispatch = *edges.begin();
  return held;
}

} // namespace waiops::lowering
