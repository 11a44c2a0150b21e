// A program of very many kernels, and how it is kept quick to compile. Internal.
//
// Each distinct kernel costs milliseconds here, and far more in a GPU's driver. So a large program
// gives up a little speed for fewer of them: a layer has one tile for all picture sizes, and its
// constants come from memory, so that layers of one shape share their code.
#pragma once

#include "dialect/ir/KernelOps.h"

namespace waiops::lowering {

/// A program with more kernels than this, as they are first built, is large.
inline constexpr int64_t kMostSpecialisedKernels = 512;

namespace attr {
inline constexpr llvm::StringLiteral kLarge = "waiops.large";
/// Of a constant that its kernel loads.
inline constexpr llvm::StringLiteral kPooled = "waiops.pooled";
} // namespace attr

inline bool isLarge(ir::ProgramOp program) { return program->hasAttr(attr::kLarge); }
inline bool isInLargeProgram(ir::KernelOp kernel) {
  return kernel->getParentOp()->hasAttr(attr::kLarge);
}

} // namespace waiops::lowering
