// The kernels between the host's flat (C, H, W) order and the kernels' own layout. Internal.
#pragma once

#include "lowering/program/Elements.h"

namespace waiops::lowering {

/// Adds the next input port, and the kernel that fills `input`'s buffer from it.
ir::KernelOp buildImport(Tensors &tensors, mlir::Value input);

/// Adds the next output port, which holds `tensor` as `storage`, and the kernel that fills it.
void buildExport(Tensors &tensors, mlir::Value tensor, Storage storage);

} // namespace waiops::lowering
