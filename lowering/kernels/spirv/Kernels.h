// From a finished waiops.kernel to SPIR-V. These generators follow a plan and decide nothing.
// Internal.
#pragma once

#include "lowering/kernels/spirv/Arguments.h"

namespace waiops::lowering::spirv {

struct EmittedKernel {
  Layout layout;
  std::vector<uint32_t> code;
  std::vector<int32_t> constants;
  uint32_t subgroupSize = 0; ///< When not 0, it needs full subgroups of this size.
};

/// A thread for each run of columns at each position.
Result<EmittedKernel> emitPlainKernel(ir::KernelOp kernel, const Machine &machine);

/// A workgroup for each tile of sites and block of columns, or persistent ones that stride over
/// them.
Result<EmittedKernel> emitTiledKernel(ir::KernelOp kernel, const Machine &machine);

/// A kernel that shows which lane holds which element of a matrix of sums, and what it writes if
/// that is as `ownerOf` says.
struct LaneProbe {
  std::vector<uint32_t> code, expected;
};
Result<LaneProbe> emitLaneProbe(mlir::MLIRContext *context, const Machine &machine);

} // namespace waiops::lowering::spirv
