// Tells the runtime where the kernels hold each port's tensor, so that it can go round the port.
// Internal.
#pragma once

#include "dialect/ir/KernelOps.h"
#include "runtime/core/Bundle_generated.h"

namespace waiops::lowering {

class HeldTensors {
public:
  /// `dispatched` is in the order of the variant's dispatches, and `buffers` gives each buffer's
  /// number there.
  HeldTensors(std::vector<ir::KernelOp> dispatched,
              const llvm::DenseMap<mlir::Value, uint32_t> &buffers);

  /// Null unless the port's kernel does nothing but move elements.
  std::unique_ptr<fb::HeldT> describe(ir::PortOp port) const;

private:
  /// From the first dispatch that binds a buffer to past the last.
  struct Life {
    uint32_t begin = 0, end = 0;
  };

  std::vector<ir::KernelOp> dispatched;
  const llvm::DenseMap<mlir::Value, uint32_t> &buffers;
  llvm::DenseMap<mlir::Value, Life> lives;
};

} // namespace waiops::lowering
