// A kernel with a contraction, as native code. Internal.
#pragma once

#include "lowering/cpu/Arguments.h"
#include "lowering/plan/Blocking.h"

namespace waiops::lowering::cpu {

/// A workgroup is a block of sites, counted along the rows of the window.
void emitTiledKernel(Arguments &arguments, ir::KernelOp kernel, const Blocking &blocking);

} // namespace waiops::lowering::cpu
