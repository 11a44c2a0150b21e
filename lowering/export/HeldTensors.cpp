#include "lowering/export/HeldTensors.h"

#include "lowering/region/Layout.h"

namespace waiops::lowering {

HeldTensors::HeldTensors(std::vector<ir::KernelOp> kernels,
                         const llvm::DenseMap<mlir::Value, uint32_t> &buffers)
    : dispatched(std::move(kernels)), buffers(buffers) {
  for (uint32_t number = 0; number < dispatched.size(); ++number) {
    Layout layout(dispatched[number]);
    for (mlir::Value buffer : layout.buffers)
      lives.try_emplace(buffer, Life{number}).first->second.end = number + 1;
  }
}

std::unique_ptr<fb::HeldT> HeldTensors::describe(ir::PortOp port) const {
  // The edge of a tensor with only one value reads nothing. An import may also raise a guard's
  // flag.
  Life edges = lives.lookup(port.getBuffer());
  if (edges.end != edges.begin + 1)
    return nullptr;
  Layout edge(dispatched[edges.begin]);
  llvm::erase(edge.buffers, port.getBuffer());
  if (edge.buffers.size() != 1)
    return nullptr;

  ir::BufferOp tensor = ir::bufferOf(edge.buffers.front());
  Life life = lives.at(tensor);
  auto held = std::make_unique<fb::HeldT>();
  held->buffer = buffers.at(tensor);
  held->element_bytes = uint8_t(tensor.elementBytes());
  held->offset = int64_t(tensor.getOffset());
  held->pixel_bytes = uint32_t(tensor.pixelBytes());
  // waiops-reuse-buffers gives an input a slot that nothing has had before.
  held->begin_dispatch = tensor.getRole() == ir::role::kInput ? 0 : life.begin;
  held->end_dispatch = life.end;
  held->edge_dispatch = edges.begin;
  return held;
}

} // namespace waiops::lowering
