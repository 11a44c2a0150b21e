// The pipeline without the passes that only make a program faster or smaller. Internal.
#pragma once

#include "lowering/passes/Passes.h"

namespace waiops::lowering {

/// Takes the place of waiops-fuse: each operator is a kernel, and each result is stored.
std::unique_ptr<mlir::Pass> createSeparate();

/// As addDecisionPasses, with no fusion.
void addUnoptimisedDecisionPasses(mlir::OpPassManager &passes, const SelectTargetOptions &target);
/// As addKernelPasses, with memory of its own for every buffer.
void addUnoptimisedKernelPasses(mlir::OpPassManager &passes, const ChooseTilesOptions &tiles);

} // namespace waiops::lowering
