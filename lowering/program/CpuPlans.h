// The CPU's halves of waiops-choose-tiles and waiops-pack-weights. Internal.
#pragma once

#include "lowering/program/Program.h"

namespace waiops::lowering {

/// A Block for a tiled kernel. For a plain one a Spread, whose `threads` counts the positions of a
/// row that one call makes.
mlir::DictionaryAttr planForCpu(ir::KernelOp kernel, const Machine &machine);

/// Gives the buffer of packed weights. Blocking has their order.
mlir::Value packForCpu(Program &program, ir::KernelOp kernel, const Machine &machine);

} // namespace waiops::lowering
