// What a shader reads and writes: built-ins, buffers, shared memory, variables and matrices.

#include "lowering/kernels/spirv/Shader.h"

namespace waiops::lowering::spirv {

Word Emitter::workgroup() {
  Words id = split({this, shader->builtin("WorkgroupId", shader->vectorOf(3))});
  return id[0] + id[1] * workgroups();
}

Word Emitter::workgroups() {
  return split({this, shader->builtin("NumWorkgroups", shader->vectorOf(3))})[0];
}

Word Emitter::thread() { return {this, shader->builtin("LocalInvocationIndex", shader->i32)}; }
Word Emitter::subgroup() { return {this, shader->builtin("SubgroupId", shader->i32)}; }
Word Emitter::lane() { return {this, shader->builtin("SubgroupLocalInvocationId", shader->i32)}; }

Word Emitter::parameter(int64_t index) {
  Shader &s = *shader;
  Value all =
      s.global("parameters", Shader::block(llvm::SmallVector<Type>(s.interface.parameters, s.i32)),
               StorageClass::PushConstant);
  return {this, s.once<spv::LoadOp>({s.i32, all, {}, {}, index}, [&] {
            return s.create<spv::LoadOp>(
                s.create<spv::AccessChainOp>(all, mlir::ValueRange{s.word(index)}));
          })};
}

Word Emitter::load(int binding, Word index, int64_t words) {
  // No kernel reads a buffer that it writes, so a load is pure.
  Shader &s = *shader;
  return {this, s.once<spv::LoadOp>({s.vectorOf(words), {}, index.value, {}, binding}, [&] {
            return s.create<spv::LoadOp>(s.inBuffer(binding, index.value, words));
          })};
}

void Emitter::store(int binding, Word index, Word vector) {
  auto type = mlir::dyn_cast<mlir::VectorType>(vector.value.getType());
  shader->create<spv::StoreOp>(
      shader->inBuffer(binding, index.value, type ? type.getNumElements() : 1), vector.value);
}

void Emitter::atomicOr(int binding, Word index, Word value) {
  spv::Scope scope = shader->interface.matrix ? spv::Scope::QueueFamily : spv::Scope::Device;
  shader->create<spv::AtomicOrOp>(shader->inBuffer(binding, index.value, 1), scope,
                                  spv::MemorySemantics::None, value.value);
}

Word Emitter::loadShared(Word quad, Word word) {
  return {this, shader->create<spv::LoadOp>(shader->inShared(quad.value, word.value),
                                            shader->sharedAccess())};
}

void Emitter::storeShared(Word quad, Word vector) {
  shader->create<spv::StoreOp>(shader->inShared(quad.value), vector.value, shader->sharedAccess(),
                               nullptr);
}

int Emitter::table(int64_t entries, unsigned bits) {
  Shader &s = *shader;
  Type array = spv::ArrayType::get(s.builder.getIntegerType(bits), entries);
  s.tables.push_back(
      s.global("table" + std::to_string(s.tables.size()), array, StorageClass::Workgroup));
  return int(s.tables.size()) - 1;
}

Word Emitter::loadEntry(int table, Word index) {
  Shader &s = *shader;
  Value pointer = s.create<spv::AccessChainOp>(s.tables[table], mlir::ValueRange{index.value});
  Word entry{this, s.create<spv::LoadOp>(pointer, s.sharedAccess())};
  return entry.value.getType() == s.i32 ? entry : resize(entry, 32, true);
}

void Emitter::storeEntry(int table, Word index, Word value) {
  Shader &s = *shader;
  Value pointer = s.create<spv::AccessChainOp>(s.tables[table], mlir::ValueRange{index.value});
  if (mlir::cast<spv::PointerType>(pointer.getType()).getPointeeType() != s.i32)
    value = resize(value, 8, false);
  s.create<spv::StoreOp>(pointer, value.value, s.sharedAccess(), nullptr);
}

Variable Emitter::variable(Word first) {
  Shader &s = *shader;
  Type type = spv::PointerType::get(first.value.getType(), StorageClass::Function);
  Variable made{{this, s.atEntry([&] {
                   return s.create<spv::VariableOp>(type, StorageClass::Function, nullptr);
                 })}};
  made.set(first);
  return made;
}

Word Emitter::get(Variable variable) {
  return {this, shader->create<spv::LoadOp>(variable.pointer.value)};
}

void Emitter::set(Variable variable, Word value) {
  shader->create<spv::StoreOp>(variable.pointer.value, value.value);
}

Word Emitter::loadMatrix(MatrixUse use, Word quad, int64_t stride) {
  using Layout = spv::CooperativeMatrixLayoutKHR;
  Shader &s = *shader;
  return {this, s.create<spv::KHRCooperativeMatrixLoadOp>(
                    s.matrixType(use), s.inShared(quad.value),
                    use == MatrixUse::Weights ? Layout::ColumnMajor : Layout::RowMajor,
                    s.word(stride), s.sharedAccess(), nullptr)};
}

void Emitter::storeMatrix(Word quad, int64_t stride, Word sums) {
  Shader &s = *shader;
  s.create<spv::KHRCooperativeMatrixStoreOp>(s.inShared(quad.value), sums.value,
                                             spv::CooperativeMatrixLayoutKHR::RowMajor,
                                             s.word(stride), s.sharedAccess(), nullptr);
}

Word Emitter::zeroSums() {
  Shader &s = *shader;
  Value zero = s.constant(s.builder.getIntegerAttr(s.builder.getIntegerType(32, true), 0));
  return {this, s.create<spv::CompositeConstructOp>(s.matrixType(MatrixUse::Sums),
                                                    mlir::ValueRange{zero})};
}

Word Emitter::multiplyAdd(Word activations, Word weights, Word sums) {
  using Operands = spv::CooperativeMatrixOperandsKHR;
  auto allSigned = shader->builder.getAttr<spv::CooperativeMatrixOperandsKHRAttr>(
      Operands::ASigned | Operands::BSigned | Operands::CSigned | Operands::ResultSigned);
  return {this, shader->create<spv::KHRCooperativeMatrixMulAddOp>(activations.value, weights.value,
                                                                  sums.value, allSigned)};
}

Word Emitter::elementOf(Word sums, int64_t index) {
  return {this, shader->pure<spv::BitcastOp>(shader->i32, shader->extract(sums.value, index))};
}

} // namespace waiops::lowering::spirv
