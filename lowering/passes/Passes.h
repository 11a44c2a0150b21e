// The lowering's passes, and their pipelines. Internal.
#pragma once

#include "lowering/plan/Machine.h"
#include "lowering/program/Annotations.h"

#include <mlir/IR/BuiltinOps.h>
#include <mlir/Pass/Pass.h>

namespace waiops::lowering {

#define GEN_PASS_DECL
#include "lowering/passes/Passes.h.inc"

/// What waiops-select-target recorded; without it, vulkan-base in the default mode.
Machine machineOf(mlir::ModuleOp module);

/// The passes up to waiops-choose-storage, which only annotate the graph. Without `optimise`, no
/// operators are fused.
void addDecisionPasses(mlir::OpPassManager &passes, const SelectTargetOptions &target,
                       bool optimise = true);
/// The rest, which leave a program that is ready to emit. Without `optimise`, no buffers share
/// memory.
void addKernelPasses(mlir::OpPassManager &passes, const ChooseTilesOptions &tiles,
                     bool optimise = true);

/// Registers each pass, --waiops-decide and --waiops-lower.
void registerPipelines();

} // namespace waiops::lowering
