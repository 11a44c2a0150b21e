// Tells the runtime where the kernels hold each port's tensor, so that it can go round the port.
// Internal.
#pragma once

#include "dialect/ir/KernelOps.h"
#include "runtime/core/Bundle_generated.h"

namespace waiops::lowering {

/// Null unless the port's kernel does nothing but move elements. `dispatched` is in the order of
/// the variant's dispatches, and `buffers` gives each buffer's number there.
std::unique_ptr<fb::HeldT> describeHeld(ir::PortOp port, llvm::ArrayRef<ir::KernelOp> dispatched,
                                        const llvm::DenseMap<mlir::Value, uint32_t> &buffers);

} // namespace waiops::lowering
