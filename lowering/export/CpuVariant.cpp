#include "lowering/export/CpuVariant.h"

#include "lowering/cpu/Kernels.h"
#include "lowering/cpu/MachineCode.h"
#include "lowering/passes/Passes.h"

namespace waiops::lowering {
namespace {

class Exporter : VariantBuilder {
public:
  using VariantBuilder::VariantBuilder;

  Result<fb::VariantT> run(llvm::ThreadPoolInterface &threads) {
    cpu::KernelModule kernels(program.getContext(), machine);
    for (ir::KernelOp kernel : kernelsInOrder()) {
      cpu::EmittedKernel emitted = kernels.add(kernel);
      WAIOPS_ASSIGN(fb::DispatchT * dispatch,
                    addDispatch(kernel, emitted.layout, emitted.constants));
      dispatch->kernel = uint32_t(emitted.function);
      dispatch->workgroups = workgroupsOf(kernel, emitted).index;
    }
    WAIOPS_ASSIGN(cpu::Image image,
                  cpu::generateCode(*kernels.module, machine.target.instructions, threads));
    variant.machine_code = std::move(image.bytes);
    for (const cpu::KernelModule::Function &function : kernels.functions) {
      fb::KernelT &kernel = *variant.kernels.emplace_back(std::make_unique<fb::KernelT>());
      kernel.entry = image.functions.at(function.name);
      kernel.scratch_bytes = function.scratchBytes;
    }
    return std::move(variant);
  }

private:
  Expression workgroupsOf(ir::KernelOp kernel, cpu::EmittedKernel &emitted) {
    if (ir::BufferOp tensor = emitted.flattened)
      return ceilDivide(sizes.of(tensor.getHeight()) * sizes.of(tensor.getWidth()),
                        emitted.columns);
    Expression down = ceilDivide(siteRows(kernel), emitted.rows);
    return down * ceilDivide(siteColumns(kernel), emitted.columns);
  }
};

struct EmitNative : mlir::PassWrapper<EmitNative, mlir::OperationPass<mlir::ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(EmitNative)

  EmitNative() = default;
  EmitNative(const EmitNative &other) : PassWrapper(other) {}

  llvm::StringRef getArgument() const override { return "waiops-emit-native"; }
  llvm::StringRef getDescription() const override {
    return "Replace a program that was lowered for a CPU by its kernels' functions";
  }
  void getDependentDialects(mlir::DialectRegistry &registry) const override {
    cpu::registerDialects(registry);
  }

  void runOnOperation() override {
    if (Status status = emit(getOperation()); !status) {
      mlir::emitError(getOperation().getLoc(), status.failure().message);
      signalPassFailure();
    }
  }

  Status emit(mlir::ModuleOp module) {
    Machine machine = machineOf(module);
    if (machine.target.backend != Target::Backend::Cpu)
      return Failure{Code::Usage, "run --waiops-lower for a CPU's target first"};
    cpu::KernelModule kernels(&getContext(), machine);
    module.walk([&](ir::KernelOp kernel) { kernels.add(kernel); });
    if (toLlvm)
      WAIOPS_TRY(cpu::lowerToLlvm(*kernels.module, machine.target.instructions));
    module.getBodyRegion().takeBody(kernels.module->getBodyRegion());
    module->setAttrs((*kernels.module)->getAttrs());
    return ok();
  }

  Option<bool> toLlvm{*this, "llvm", llvm::cl::desc("Leave only the LLVM dialect")};
};

} // namespace

Result<fb::VariantT> exportCpuVariant(ir::ProgramOp program, const Machine &machine,
                                      const PackedGraph &source,
                                      llvm::ThreadPoolInterface &threads) {
  return Exporter(program, machine, source).run(threads);
}

void registerEmitNativePass() { static const mlir::PassRegistration<EmitNative> registration; }

} // namespace waiops::lowering
