#include "lowering/cpu/MachineCode.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/ThreadPool.h>
#include <llvm/Target/TargetMachine.h>
#include <mlir/Conversion/ArithToLLVM/ArithToLLVM.h>
#include <mlir/Conversion/ControlFlowToLLVM/ControlFlowToLLVM.h>
#include <mlir/Conversion/LLVMCommon/ConversionTarget.h>
#include <mlir/Conversion/LLVMCommon/TypeConverter.h>
#include <mlir/Conversion/SCFToControlFlow/SCFToControlFlow.h>
#include <mlir/Conversion/VectorToLLVM/ConvertVectorToLLVM.h>
#include <mlir/Dialect/ControlFlow/IR/ControlFlow.h>
#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>
#include <mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h>
#include <mlir/Target/LLVMIR/Export.h>

#include <deque>
#include <mutex>

namespace waiops::lowering::cpu {
namespace {

struct Architecture {
  const char *triple, *processor, *features;
};

/// No feature may pass what runtime/cpu/Processor.cpp tests for.
Architecture architectureOf(InstructionSet instructions) {
  constexpr const char *kX86 = "x86_64-unknown-linux-gnu";
  switch (instructions) {
  case InstructionSet::Avx2:
    return {kX86, "x86-64", "+avx2,+fast-gather"};
  case InstructionSet::Avx512Vnni:
    return {kX86, "x86-64", "+avx512bw,+avx512dq,+avx512vl,+avx512vnni,+fast-gather"};
  case InstructionSet::NeonDot:
    return {"aarch64-unknown-linux-gnu", "generic", "+neon,+dotprod"};
  case InstructionSet::Sse2:
  case InstructionSet::None:
    break;
  }
  return {kX86, "x86-64", "+sse2"};
}

Result<std::unique_ptr<llvm::TargetMachine>> machineFor(const Architecture &architecture) {
  static std::once_flag once;
  std::call_once(once, [] {
    llvm::InitializeAllTargets();
    llvm::InitializeAllTargetMCs();
    llvm::InitializeAllAsmPrinters();
  });
  llvm::Triple triple(architecture.triple);
  std::string error;
  const llvm::Target *target = llvm::TargetRegistry::lookupTarget(triple, error);
  if (!target)
    return Failure{Code::Usage, "this build's LLVM cannot compile for " + triple.str()};
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      triple, architecture.processor, architecture.features, {}, llvm::Reloc::PIC_,
      llvm::CodeModel::Small, llvm::CodeGenOptLevel::Default));
}

/// Some functions on their way through LLVM, with a context that no other thread uses.
struct Batch {
  std::unique_ptr<llvm::LLVMContext> context = std::make_unique<llvm::LLVMContext>();
  std::unique_ptr<llvm::Module> module;
  Result<Image> image = Failure{Code::Internal, "the native code was not generated"};
};

Result<Image> compile(llvm::Module &module, InstructionSet instructions) {
  WAIOPS_ASSIGN(auto machine, machineFor(architectureOf(instructions)));
  module.setDataLayout(machine->createDataLayout());
  // The kernels arrive vectorised, unrolled and hoisted, so only the code generator runs. LLVM's
  // optimiser would take longer than that, and would turn loops into calls of memset.
  llvm::SmallString<0> object;
  llvm::raw_svector_ostream stream(object);
  llvm::legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, stream, nullptr, llvm::CodeGenFileType::ObjectFile))
    return Failure{Code::Internal, "LLVM cannot write an object file"};
  passes.run(module);
  return link(object.str());
}

/// Each part starts a page, as AArch64 addresses its constants by their place in one.
Result<Image> join(const std::deque<Batch> &batches) {
  constexpr size_t kPageBytes = 4096;
  Image whole;
  for (const Batch &batch : batches) {
    if (!batch.image)
      return batch.image.failure();
    whole.bytes.resize(llvm::alignTo(whole.bytes.size(), kPageBytes));
    for (const auto &[name, start] : batch.image->functions)
      whole.functions[name] = uint32_t(whole.bytes.size()) + start;
    llvm::append_range(whole.bytes, batch.image->bytes);
  }
  return whole;
}

} // namespace

void registerDialects(mlir::DialectRegistry &registry) {
  registry.insert<mlir::LLVM::LLVMDialect, mlir::vector::VectorDialect,
                  mlir::cf::ControlFlowDialect, mlir::scf::SCFDialect>();
}

void loadDialects(mlir::MLIRContext *context) {
  context->loadDialect<mlir::LLVM::LLVMDialect, mlir::vector::VectorDialect,
                       mlir::cf::ControlFlowDialect, mlir::scf::SCFDialect>();
}

Status lowerToLlvm(mlir::ModuleOp kernels, InstructionSet instructions) {
  mlir::MLIRContext *context = kernels.getContext();
  Architecture architecture = architectureOf(instructions);
  kernels->setAttr(mlir::LLVM::LLVMDialect::getTargetTripleAttrName(),
                   mlir::StringAttr::get(context, architecture.triple));
  for (auto function : kernels.getOps<mlir::LLVM::LLVMFuncOp>()) {
    function.setTargetFeaturesAttr(
        mlir::LLVM::TargetFeaturesAttr::get(context, architecture.features));
    function.setTuneCpu("generic");
  }

  mlir::LLVMTypeConverter types(context);
  mlir::RewritePatternSet patterns(context);
  mlir::populateSCFToControlFlowConversionPatterns(patterns);
  mlir::populateVectorToLLVMConversionPatterns(types, patterns);
  mlir::arith::populateArithToLLVMConversionPatterns(types, patterns);
  mlir::cf::populateControlFlowToLLVMConversionPatterns(types, patterns);
  mlir::LLVMConversionTarget target(*context);
  target.addLegalOp<mlir::ModuleOp>();
  if (mlir::failed(mlir::applyFullConversion(kernels, target, std::move(patterns))))
    return Failure{Code::Internal, "a native kernel could not be lowered to LLVM"};
  return ok();
}

Result<Image> generateCode(mlir::ModuleOp kernels, InstructionSet instructions,
                           llvm::ThreadPoolInterface &threads) {
  constexpr int kFunctionsInBatch = 32;
  mlir::registerBuiltinDialectTranslation(*kernels.getContext());
  mlir::registerLLVMDialectTranslation(*kernels.getContext());
  std::deque<Batch> batches;
  llvm::ThreadPoolTaskGroup compiling(threads);
  for (mlir::Block &rest = *kernels.getBody(); !rest.empty();) {
    mlir::OwningOpRef<mlir::ModuleOp> some = mlir::ModuleOp::create(kernels.getLoc());
    for (int count = 0; count < kFunctionsInBatch && !rest.empty(); ++count)
      rest.front().moveBefore(some->getBody(), some->getBody()->end());
    WAIOPS_TRY(lowerToLlvm(*some, instructions));
    Batch &batch = batches.emplace_back();
    batch.module = mlir::translateModuleToLLVMIR(*some, *batch.context);
    if (!batch.module)
      return Failure{Code::Internal, "a native kernel is not valid LLVM IR"};
    compiling.async([&batch, instructions] {
      batch.image = compile(*batch.module, instructions);
      batch.module.reset();
      batch.context.reset();
    });
  }
  compiling.wait();
  return join(batches);
}

} // namespace waiops::lowering::cpu
