// The order of the passes, and the target that they share.

#include "lowering/passes/Passes.h"

#include <mlir/Pass/PassManager.h>

namespace waiops::lowering {

#define GEN_PASS_DEF_SELECTTARGET
#include "lowering/passes/Passes.h.inc"

namespace {

#define GEN_PASS_REGISTRATION
#include "lowering/passes/Passes.h.inc"

constexpr llvm::StringLiteral kTarget = "waiops.target", kMode = "waiops.mode",
                              kLanes = "waiops.lanes";

struct SelectTarget : impl::SelectTargetBase<SelectTarget> {
  using Base::Base;

  void runOnOperation() override {
    mlir::ModuleOp module = getOperation();
    Result<Target> chosen =
        llvm::StringRef(target).starts_with("{") ? parseTarget(target) : resolveTarget(target);
    if (!chosen || !modeNamed(mode)) {
      mlir::emitError(module.getLoc(), chosen ? "unknown mode " + mode : chosen.failure().message);
      return signalPassFailure();
    }
    mlir::Builder builder(module);
    bool named = llvm::is_contained(namedTargets(), *chosen);
    module->setAttr(kTarget, builder.getStringAttr(named ? chosen->name : toJson(*chosen)));
    module->setAttr(kMode, builder.getStringAttr(mode));
    if (lanes && Machine{*chosen}.mayKnowLanes())
      module->setAttr(kLanes, builder.getUnitAttr());
  }
};

struct LowerOptions : mlir::PassPipelineOptions<LowerOptions> {
  Option<std::string> target{*this, "target", llvm::cl::desc("A target's name or file"),
                             llvm::cl::init("vulkan-base")};
  Option<std::string> mode{*this, "mode", llvm::cl::desc("Which forms may be used"),
                           llvm::cl::init("default")};
  Option<bool> lanes{*this, "lanes", llvm::cl::desc("Rely on a probed accumulator layout")};

  SelectTargetOptions selection() const { return {target, mode, lanes}; }
};

} // namespace

Machine machineOf(mlir::ModuleOp module) {
  Result<Target> target = parseTarget(textAt(module, kTarget));
  return {target ? *target : namedTargets().front(),
          modeNamed(textAt(module, kMode)).value_or(Mode::Default), module->hasAttr(kLanes)};
}

void addDecisionPasses(mlir::OpPassManager &passes, const SelectTargetOptions &target,
                       bool optimise) {
  passes.addPass(createSelectTarget(target));
  passes.addPass(createChooseForms());
  passes.addPass(optimise ? createFuse() : createSeparate());
  passes.addPass(createChooseStorage());
}

void addKernelPasses(mlir::OpPassManager &passes, const ChooseTilesOptions &tiles, bool optimise) {
  passes.addPass(createBuildKernels());
  passes.addPass(createChooseTiles(tiles));
  passes.addPass(createPackWeights());
  passes.addPass(createNarrow());
  passes.addPass(createPairWords());
  passes.addPass(createPoolConstants());
  if (optimise)
    passes.addPass(createReuseBuffers());
}

void registerPipelines() {
  registerPasses();
  static const mlir::PassPipelineRegistration<LowerOptions> decide(
      "waiops-decide", "Choose forms, kernels and storage, and leave the graph annotated",
      [](mlir::OpPassManager &passes, const LowerOptions &options) {
        addDecisionPasses(passes, options.selection());
      });
  static const mlir::PassPipelineRegistration<LowerOptions> lower(
      "waiops-lower", "Lower a graph to kernels that are ready to emit",
      [](mlir::OpPassManager &passes, const LowerOptions &options) {
        addDecisionPasses(passes, options.selection());
        addKernelPasses(passes, {});
      });
}

} // namespace waiops::lowering
