// The emitter's module and its control flow.

#include "lowering/kernels/spirv/Shader.h"

#include <mlir/Target/SPIRV/Serialization.h>

namespace waiops::lowering::spirv {

std::optional<int64_t> Word::constant() const {
  auto op = value.getDefiningOp<spv::ConstantOp>();
  auto number = op ? mlir::dyn_cast<mlir::IntegerAttr>(op.getValue()) : nullptr;
  if (!number)
    return std::nullopt;
  return value.getType().isInteger(1) ? number.getValue().getBoolValue()
                                      : number.getValue().getSExtValue();
}

Word Variable::get() const { return pointer.emitter->get(*this); }
void Variable::set(Word value) const { pointer.emitter->set(*this, value); }

Emitter::Emitter(mlir::MLIRContext *context, const Interface &interface)
    : shader(std::make_unique<Shader>(context, interface)) {}
Emitter::~Emitter() = default;

Result<std::vector<uint32_t>> Emitter::finish() {
  Shader &s = *shader;
  s.create<spv::ReturnOp>();
  s.builder.setInsertionPointToEnd(s.module->getBody());
  s.create<spv::EntryPointOp>(spv::ExecutionModel::GLCompute, s.main, s.listed);
  s.create<spv::ExecutionModeOp>(s.main, spv::ExecutionMode::LocalSize,
                                 llvm::ArrayRef<int32_t>{int32_t(s.interface.threads), 1, 1});

  llvm::SmallVector<spv::Extension> extensions;
  s.need(spv::Capability::Shader);
  if (s.capabilities.contains(spv::Capability::DotProduct))
    extensions.push_back(spv::Extension::SPV_KHR_integer_dot_product);
  if (s.interface.matrix) {
    s.need(spv::Capability::VulkanMemoryModel);
    s.need(spv::Capability::CooperativeMatrixKHR);
    s.need(spv::Capability::GroupNonUniform);
    extensions.push_back(spv::Extension::SPV_KHR_cooperative_matrix);
  }
  s.module->setVceTripleAttr(
      spv::VerCapExtAttr::get(s.interface.matrix ? spv::Version::V_1_6 : spv::Version::V_1_3,
                              s.capabilities.getArrayRef(), extensions, s.builder.getContext()));

  llvm::SmallVector<uint32_t, 0> binary;
  spv::SerializationOptions options;
  options.emitSymbolName = false;
  if (mlir::failed(spv::serialize(*s.module, binary, options)))
    return Failure{Code::Internal, "a kernel could not be serialised as SPIR-V"};
  return std::vector<uint32_t>(binary.begin(), binary.end());
}

void Emitter::loop(Word begin, Word end, Word step, llvm::function_ref<void(Word)> body) {
  if (begin.constant() == 0 && end.constant() && end.constant() > 0 &&
      end.constant() <= step.constant())
    return body(begin);
  // MLIR serialises values that leave nested loops wrongly, so even the counter is a variable.
  Shader &s = *shader;
  Variable counter = variable(begin);
  auto op = s.create<spv::LoopOp>(spv::LoopControl::DontUnroll);
  op.addEntryAndMergeBlock(s.builder);
  auto addBlock = [&] {
    auto *block = new mlir::Block();
    op.getBody().getBlocks().insert(op.getMergeBlock()->getIterator(), block);
    return block;
  };
  mlir::Block *header = addBlock(), *inner = addBlock(), *latch = addBlock();
  s.inside(op.getEntryBlock(), [&] { s.create<spv::BranchOp>(header); });
  s.inside(header, [&] {
    s.create<spv::BranchConditionalOp>(below(counter.get(), end).value, inner, mlir::ValueRange(),
                                       op.getMergeBlock(), mlir::ValueRange());
  });
  s.inside(inner, [&] {
    body(counter.get());
    s.create<spv::BranchOp>(latch);
  });
  s.inside(latch, [&] {
    counter.set(counter.get() + step);
    s.create<spv::BranchOp>(header);
  });
}

void Emitter::when(Word condition, llvm::function_ref<void()> ifTrue,
                   llvm::function_ref<void()> ifFalse) {
  if (std::optional<int64_t> taken = condition.constant()) {
    if (auto side = *taken != 0 ? ifTrue : ifFalse)
      side();
    return;
  }
  Shader &s = *shader;
  auto op = s.create<spv::SelectionOp>(spv::SelectionControl::None);
  op.addMergeBlock(s.builder);
  mlir::Block *merge = op.getMergeBlock();
  auto addBlock = [&](llvm::function_ref<void()> body) {
    auto *block = new mlir::Block();
    op.getBody().getBlocks().insert(merge->getIterator(), block);
    if (body)
      s.inside(block, [&] {
        body();
        s.create<spv::BranchOp>(merge);
      });
    return block;
  };
  mlir::Block *header = addBlock(nullptr), *taken = addBlock(ifTrue);
  mlir::Block *other = ifFalse ? addBlock(ifFalse) : merge;
  s.inside(header, [&] {
    s.create<spv::BranchConditionalOp>(condition.value, taken, mlir::ValueRange(), other,
                                       mlir::ValueRange());
  });
}

void Emitter::workgroupBarrier() { shader->barrier(spv::Scope::Workgroup); }
void Emitter::subgroupBarrier() { shader->barrier(spv::Scope::Subgroup); }

} // namespace waiops::lowering::spirv
