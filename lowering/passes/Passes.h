// The lowering's passes, and what they record in the IR. Internal.
#pragma once

#include "lowering/plan/Machine.h"

#include <mlir/IR/BuiltinOps.h>
#include <mlir/Pass/Pass.h>

namespace waiops::lowering {

#define GEN_PASS_DECL
#include "lowering/passes/Passes.h.inc"

/// Attributes of the graph's operators.
namespace attr {
inline constexpr llvm::StringLiteral kForm = "waiops.form", kReason = "waiops.reason",
                                     kLimbs = "waiops.limbs", kGuard = "waiops.guard",
                                     kKernel = "waiops.kernel", kStored = "waiops.stored",
                                     kTerms = "waiops.terms", kStorage = "waiops.storage";
/// Of a tiled kernel: a number that its copies for different picture sizes share.
inline constexpr llvm::StringLiteral kLayer = "waiops.layer";
} // namespace attr

/// The integer attribute `name` of `op`, or `otherwise`.
inline int64_t numberAt(mlir::Operation *op, llvm::StringRef name, int64_t otherwise) {
  auto number = op->getAttrOfType<mlir::IntegerAttr>(name);
  return number ? number.getInt() : otherwise;
}

inline llvm::StringRef textAt(mlir::Operation *op, llvm::StringRef name) {
  auto text = op->getAttrOfType<mlir::StringAttr>(name);
  return text ? text.getValue() : "";
}

/// What waiops-select-target recorded; without it, vulkan-base in the default mode.
Machine machineOf(mlir::ModuleOp module);

/// The passes up to waiops-choose-storage, which only annotate the graph.
void addDecisionPasses(mlir::OpPassManager &passes, const SelectTargetOptions &target);
/// The rest, which leave a program that is ready to emit.
void addKernelPasses(mlir::OpPassManager &passes, const ChooseTilesOptions &tiles);

/// Registers each pass, --waiops-decide and --waiops-lower.
void registerPipelines();

} // namespace waiops::lowering
