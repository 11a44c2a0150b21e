// The import or export of a tensor, as a transposition. Internal.
//
// Such a kernel's body would gather every element by itself. On a CPU that can cost more than a
// convolution.
#pragma once

#include "lowering/cpu/Arguments.h"

namespace waiops::lowering::cpu {

struct Edge {
  /// A workgroup moves this many of the tensor's pixels.
  static constexpr int64_t kPixels = 256;

  /// Nothing unless `kernel` only copies between a port and a tensor.
  static std::optional<Edge> of(ir::KernelOp kernel);

  ir::BufferOp port, tensor;
  bool imports;
};

/// The layout must pass the tensor's height.
void emitEdgeKernel(Arguments &arguments, Edge edge);

} // namespace waiops::lowering::cpu
