#include "lowering/kernels/spirv/Emitter.h"

#include "lowering/kernels/spirv/Validation.h"

#include <mlir/Dialect/SPIRV/IR/SPIRVDialect.h>
#include <mlir/Dialect/SPIRV/IR/SPIRVOps.h>
#include <mlir/Target/SPIRV/Serialization.h>

#include <bit>
#include <map>

namespace waiops::lowering::spirv {

namespace spv = mlir::spirv;
using mlir::Type;
using mlir::Value;
using Storage = spv::StorageClass;

/// The module, and the state of the one function in it.
class Emitter::Shader {
public:
  Shader(mlir::MLIRContext *context, const Interface &interface)
      : interface(interface), builder(context), location(builder.getUnknownLoc()),
        i32(builder.getI32Type()) {
    context->loadDialect<spv::SPIRVDialect>();
    module = spv::ModuleOp::create(builder, location, spv::AddressingModel::Logical,
                                   interface.matrix ? spv::MemoryModel::Vulkan
                                                    : spv::MemoryModel::GLSL450);
    builder.setInsertionPointToEnd(module->getBody());
    main = create<spv::FuncOp>("main", builder.getFunctionType({}, {}));
    builder.setInsertionPointToEnd(main.addEntryBlock());
  }

  template <class Op, class... Arguments> Op create(Arguments &&...arguments) {
    return Op::create(builder, location, std::forward<Arguments>(arguments)...);
  }

  /// A pure operation, unless the scope already has it.
  template <class Op, class... Operands> Value pure(Type type, Operands... operands) {
    return once<Op>({type, operands...}, [&] { return create<Op>(type, operands...); });
  }

  struct Key {
    Type type;
    Value a, b, c;
    int64_t number = 0;
  };
  template <class Op> Value once(Key key, llvm::function_ref<Value()> make) {
    Identity identity{mlir::TypeID::get<Op>(), key.type, key.a, key.b, key.c, key.number};
    if (Value earlier = emitted.lookup(identity))
      return earlier;
    Value value = make();
    emitted[identity] = value;
    history.push_back(identity);
    return value;
  }

  /// Runs `body` at the end of `block`, whose values later code cannot use.
  void inside(mlir::Block *block, llvm::function_ref<void()> body) {
    mlir::OpBuilder::InsertionGuard guard(builder);
    size_t mark = history.size();
    builder.setInsertionPointToEnd(block);
    body();
    for (; history.size() > mark; history.pop_back())
      emitted.erase(history.back());
  }

  /// Makes a value that the whole function can use.
  Value atEntry(llvm::function_ref<Value()> make) {
    mlir::OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToStart(&main.front());
    return make();
  }

  Value constant(mlir::TypedAttr value) {
    Value &made = constants[value];
    if (!made)
      made = atEntry([&] { return create<spv::ConstantOp>(value.getType(), value); });
    return made;
  }
  Value word(int64_t value) { return constant(builder.getI32IntegerAttr(int32_t(value))); }

  /// A pointer to the global `name`, which is declared on first use.
  Value global(const std::string &name, Type pointee, Storage storage,
               llvm::function_ref<void(spv::GlobalVariableOp)> decorate = nullptr) {
    Value &pointer = globals[name];
    if (pointer)
      return pointer;
    mlir::OpBuilder before(main);
    auto variable = spv::GlobalVariableOp::create(before, location,
                                                  Type(spv::PointerType::get(pointee, storage)),
                                                  llvm::StringRef(name), mlir::FlatSymbolRefAttr());
    if (decorate)
      decorate(variable);
    // From SPIR-V 1.4 on, an entry point lists every global, and before it only the inputs.
    if (interface.matrix || storage == Storage::Input)
      listed.push_back(mlir::FlatSymbolRefAttr::get(variable));
    return pointer = atEntry([&] { return create<spv::AddressOfOp>(variable); });
  }

  Value builtin(llvm::StringRef name, Type type) {
    Value pointer = global(name.str(), type, Storage::Input,
                           [&](spv::GlobalVariableOp variable) { variable.setBuiltIn(name); });
    return once<spv::LoadOp>({type, pointer}, [&] { return create<spv::LoadOp>(pointer); });
  }

  Value extract(Value composite, int64_t index) {
    return once<spv::CompositeExtractOp>({{}, composite, {}, {}, index}, [&] {
      return create<spv::CompositeExtractOp>(composite, llvm::ArrayRef<int32_t>{int32_t(index)});
    });
  }

  Type vectorOf(int64_t words) const {
    return words == 1 ? i32 : mlir::VectorType::get(words, i32);
  }

  static Type block(llvm::ArrayRef<Type> members) {
    llvm::SmallVector<uint32_t> offsets;
    for (size_t index = 0; index < members.size(); ++index)
      offsets.push_back(4 * index);
    spv::StructType::StructDecorationInfo decoration(
        spv::Decoration::Block, mlir::UnitAttr::get(members.front().getContext()));
    return spv::StructType::get(members, offsets, {}, decoration);
  }

  /// A binding is declared once for each width of vector that reaches it.
  Value inBuffer(int binding, Value index, int64_t words) {
    Type array = spv::RuntimeArrayType::get(vectorOf(words), 4 * words);
    Value buffer =
        global("buffer" + std::to_string(binding) + "x" + std::to_string(words), block(array),
               Storage::StorageBuffer, [&](spv::GlobalVariableOp variable) {
                 variable.setDescriptorSet(0);
                 variable.setBinding(binding);
                 if (interface.readOnly[binding])
                   variable->setAttr("non_writable", builder.getUnitAttr());
               });
    return create<spv::AccessChainOp>(buffer, mlir::ValueRange{word(0), index});
  }

  Value inShared(Value quad, Value word = {}) {
    llvm::SmallVector<Value, 2> indices{quad};
    if (word)
      indices.push_back(word);
    Type array = spv::ArrayType::get(vectorOf(4), interface.sharedQuads);
    return create<spv::AccessChainOp>(global("tile", array, Storage::Workgroup), indices);
  }

  /// Under the Vulkan memory model, only accesses marked so are ordered by a barrier.
  spv::MemoryAccessAttr sharedAccess() {
    return interface.matrix
               ? builder.getAttr<spv::MemoryAccessAttr>(spv::MemoryAccess::NonPrivatePointer)
               : nullptr;
  }

  void barrier(spv::Scope scope) {
    using Semantics = spv::MemorySemantics;
    Semantics semantics = Semantics::AcquireRelease | Semantics::WorkgroupMemory;
    if (interface.matrix)
      semantics = semantics | Semantics::MakeAvailable | Semantics::MakeVisible;
    create<spv::ControlBarrierOp>(scope, scope, semantics);
  }

  /// Signed element types: lavapipe converts signless ones wrongly.
  Type matrixType(MatrixUse use) {
    using Use = spv::CooperativeMatrixUseKHR;
    MatrixShape shape = interface.matrix.value_or(MatrixShape{});
    auto type = [&](unsigned bits, int rows, int columns, Use role) {
      return spv::CooperativeMatrixType::get(builder.getIntegerType(bits, true), rows, columns,
                                             spv::Scope::Subgroup, role);
    };
    need(spv::Capability::Int8);
    if (use == MatrixUse::Sums)
      return type(32, shape.rows, shape.columns, Use::MatrixAcc);
    return use == MatrixUse::Weights ? type(8, shape.depth, shape.columns, Use::MatrixB)
                                     : type(8, shape.rows, shape.depth, Use::MatrixA);
  }

  void need(spv::Capability capability) { capabilities.insert(capability); }

  Interface interface;
  mlir::OpBuilder builder;
  mlir::Location location;
  Type i32;
  mlir::OwningOpRef<spv::ModuleOp> module;
  spv::FuncOp main;
  llvm::SetVector<spv::Capability> capabilities;
  llvm::SmallVector<mlir::Attribute> listed;
  llvm::SmallVector<Value> tables;

private:
  using Identity = std::tuple<mlir::TypeID, Type, Value, Value, Value, int64_t>;
  llvm::DenseMap<Identity, Value> emitted;
  std::vector<Identity> history;
  llvm::DenseMap<mlir::Attribute, Value> constants;
  std::map<std::string, Value> globals;
};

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
  std::vector<uint32_t> code(binary.begin(), binary.end());
  WAIOPS_TRY(validate(code, s.interface.matrix.has_value()));
  return code;
}

//===---- Arithmetic
//----------------------------------------------------------------------------===//

Word Emitter::number(int64_t value, unsigned bits) {
  if (bits == 1)
    return {this, shader->constant(shader->builder.getBoolAttr(value != 0))};
  if (bits == 32)
    return {this, shader->word(value)};
  shader->need(spv::Capability::Int64);
  return {this, shader->constant(shader->builder.getI64IntegerAttr(value))};
}

/// What needs no instruction, or a cheaper one.
std::optional<Word> Emitter::simplify(Binary kind, Word a, Word b) {
  unsigned width = a.value.getType().getIntOrFloatBitWidth();
  std::optional<int64_t> left = a.constant(), right = b.constant();
  // Constants move outward, where they become an address's immediate offset. Not in 64 bits, where
  // that would hide a 32×32→64 multiply-add.
  auto offsetOf = [&](Word x) -> std::optional<std::pair<Word, Word>> {
    auto sum = x.value.getDefiningOp<spv::IAddOp>();
    if (!sum || width != 32 || !Word{this, sum.getOperand2()}.constant())
      return std::nullopt;
    return std::pair{Word{this, sum.getOperand1()}, Word{this, sum.getOperand2()}};
  };
  if (auto parts = kind == Binary::Add ? offsetOf(a) : std::nullopt)
    return right ? parts->first + (parts->second + b) : parts->first + b + parts->second;
  if (auto parts = kind == Binary::Add ? offsetOf(b) : std::nullopt)
    return a + parts->first + parts->second;
  if (auto parts = kind == Binary::Multiply && right ? offsetOf(a) : std::nullopt)
    return parts->first * b + parts->second * b;
  if (!right)
    return std::nullopt;
  bool isUnsigned = kind == Binary::ShiftRightLogical || kind >= Binary::Quotient;
  if (left && width == 32 && isUnsigned)
    return word(apply(kind, int64_t(uint32_t(*left)), int64_t(uint32_t(*right))));
  if (left)
    return number(apply(kind, *left, *right), width);
  if (kind == Binary::Min || kind == Binary::Max)
    return std::nullopt;
  if (width == 1 && *right == 1 && kind != Binary::Xor)
    return kind == Binary::And ? a : b;
  if (*right == 0 && kind < Binary::Quotient)
    return kind == Binary::Multiply || kind == Binary::And ? b : a;
  // NVIDIA's driver 580 folds a sign extension and a shift by 31 into a 32-bit multiply by -2^31.
  // So it is not shown the amount of a shift that could come to that.
  if (width == 64 && kind == Binary::ShiftLeft && *right > 8 && *right < 32) {
    Word one = split({this, shader->builtin("NumWorkgroups", shader->vectorOf(3))})[2];
    return binary(kind, a, resize(one * *right, 64, false));
  }
  if (*right < 1 || !std::has_single_bit(uint64_t(*right)))
    return std::nullopt;
  if (width == 64 && kind == Binary::Multiply)
    return binary(Binary::ShiftLeft, a, number(std::countr_zero(uint64_t(*right)), width));
  if (kind == Binary::Quotient)
    return binary(Binary::ShiftRightLogical, a, number(std::countr_zero(uint64_t(*right)), width));
  if (kind == Binary::Remainder)
    return a & number(*right - 1, width);
  return kind == Binary::Multiply && *right == 1 ? std::optional(a) : std::nullopt;
}

Word Emitter::binary(Binary kind, Word a, Word b) {
  if (isCommutative(kind) && a.constant())
    std::swap(a, b);
  if (std::optional<Word> simpler = simplify(kind, a, b))
    return *simpler;
  Type type = a.value.getType();
  auto emit = [&]<class Op>(Op) { return Word{this, shader->pure<Op>(type, a.value, b.value)}; };
  bool logical = type.isInteger(1);
  switch (kind) {
  case Binary::Add:
    return emit(spv::IAddOp());
  case Binary::Subtract:
    return emit(spv::ISubOp());
  case Binary::Multiply:
    return emit(spv::IMulOp());
  case Binary::And:
    return logical ? emit(spv::LogicalAndOp()) : emit(spv::BitwiseAndOp());
  case Binary::Or:
    return logical ? emit(spv::LogicalOrOp()) : emit(spv::BitwiseOrOp());
  case Binary::Xor:
    return logical ? emit(spv::LogicalNotEqualOp()) : emit(spv::BitwiseXorOp());
  case Binary::ShiftLeft:
    return emit(spv::ShiftLeftLogicalOp());
  case Binary::ShiftRight:
    return emit(spv::ShiftRightArithmeticOp());
  case Binary::ShiftRightLogical:
    return emit(spv::ShiftRightLogicalOp());
  case Binary::Min:
    return emit(spv::GLSMinOp());
  case Binary::Max:
    return emit(spv::GLSMaxOp());
  case Binary::Quotient:
    return emit(spv::UDivOp());
  case Binary::Remainder:
    return emit(spv::UModOp());
  case Binary::FloorDivide:
    break;
  }
  llvm_unreachable("kernels divide only what is not negative");
}

Word Emitter::compare(Predicate predicate, Word a, Word b) {
  std::optional<int64_t> left = a.constant(), right = b.constant();
  auto emit = [&]<class Op>(Op, auto decide) {
    if (left && right)
      return truth(decide(*left, *right));
    return Word{this, shader->pure<Op>(shader->builder.getI1Type(), a.value, b.value)};
  };
  if (predicate == Predicate::eq)
    return emit(spv::IEqualOp(), std::equal_to<>());
  if (predicate == Predicate::slt)
    return emit(spv::SLessThanOp(), std::less<>());
  assert(predicate == Predicate::ult);
  return emit(spv::ULessThanOp(), [](int64_t x, int64_t y) { return uint64_t(x) < uint64_t(y); });
}

Word Emitter::select(Word condition, Word ifTrue, Word ifFalse) {
  if (std::optional<int64_t> taken = condition.constant())
    return *taken != 0 ? ifTrue : ifFalse;
  return {this, shader->pure<spv::SelectOp>(ifTrue.value.getType(), condition.value, ifTrue.value,
                                            ifFalse.value)};
}

Word Emitter::unsignedMin(Word a, Word b) {
  if ((a.constant() && b.constant()) || b.constant() == 0)
    return b.constant() == 0 ? b : select(below(a, b), a, b);
  return {this, shader->pure<spv::GLUMinOp>(shader->i32, a.value, b.value)};
}

Word Emitter::resize(Word x, unsigned bits, bool isSigned) {
  if (std::optional<int64_t> value = x.constant(); value && bits >= 32)
    return number(isSigned ? *value : int64_t(uint32_t(*value)), bits);
  if (bits != 32)
    shader->need(bits == 8 ? spv::Capability::Int8 : spv::Capability::Int64);
  Type type = shader->builder.getIntegerType(bits);
  return {this, isSigned ? shader->pure<spv::SConvertOp>(type, x.value)
                         : shader->pure<spv::UConvertOp>(type, x.value)};
}

Word Emitter::bits(Word x, Word offset, int64_t count, bool isSigned) {
  if (count == 32)
    return x;
  Shader &s = *shader;
  // NVIDIA takes two instructions to extract a signed byte, and one for a dot product.
  if (std::optional<int64_t> at = offset.constant();
      s.interface.packedDot && isSigned && count == 8 && at && *at < 24)
    return {this, s.once<spv::SDotOp>({s.i32, x.value, offset.value},
                                      [&] { return dot(x, word(int64_t(1) << *at)).value; })};
  Value length = s.word(count);
  return {this, isSigned ? s.pure<spv::BitFieldSExtractOp>(s.i32, x.value, offset.value, length)
                         : s.pure<spv::BitFieldUExtractOp>(s.i32, x.value, offset.value, length)};
}

Word Emitter::join(Word low, Word high) {
  shader->need(spv::Capability::Int64);
  return {this,
          shader->pure<spv::BitcastOp>(shader->builder.getI64Type(), vector({low, high}).value)};
}

Word Emitter::insertByte(Word x, Word byte, int64_t index) {
  Shader &s = *shader;
  return {this, s.create<spv::BitFieldInsertOp>(s.i32, x.value, byte.value, s.word(8 * index),
                                                s.word(8))};
}

std::pair<Word, Word> Emitter::multiplyExtended(Word a, Word b, bool isSigned) {
  Shader &s = *shader;
  Type pair = spv::StructType::get({s.i32, s.i32});
  Value product = isSigned ? s.pure<spv::SMulExtendedOp>(pair, a.value, b.value)
                           : s.pure<spv::UMulExtendedOp>(pair, a.value, b.value);
  return {{this, s.extract(product, 0)}, {this, s.extract(product, 1)}};
}

Word Emitter::dot(Word a, Word b) {
  Shader &s = *shader;
  s.need(spv::Capability::DotProduct);
  s.need(spv::Capability::DotProductInput4x8BitPacked);
  auto format = s.builder.getAttr<spv::PackedVectorFormatAttr>(
      spv::PackedVectorFormat::PackedVectorFormat4x8Bit);
  return {this, s.create<spv::SDotOp>(s.i32, a.value, b.value, format)};
}

Word Emitter::root(Word x) {
  // Floating point only estimates. At the precision that Vulkan requires the estimate is within
  // 0.05 of the root, so rounding it gives the floor or one more, and integers settle which.
  Shader &s = *shader;
  Type f32 = s.builder.getF32Type();
  Value positive = s.pure<spv::ConvertSToFOp>(f32, (x | word(1)).value);
  Value estimate = s.pure<spv::FMulOp>(f32, positive, s.pure<spv::GLInverseSqrtOp>(f32, positive));
  Value raised = s.pure<spv::FAddOp>(f32, estimate, s.constant(s.builder.getF32FloatAttr(0.5)));
  Word nearest{this, s.pure<spv::ConvertFToUOp>(s.i32, raised)};
  return nearest - ((x - nearest * nearest) >> 31);
}

Word Emitter::vector(llvm::ArrayRef<Word> words) {
  if (words.size() == 1)
    return words.front();
  auto values = llvm::map_to_vector(words, [](Word each) { return each.value; });
  return {this, shader->create<spv::CompositeConstructOp>(shader->vectorOf(int64_t(words.size())),
                                                          values)};
}

Words Emitter::split(Word vector) {
  auto type = mlir::dyn_cast<mlir::VectorType>(vector.value.getType());
  if (!type)
    return {vector};
  Words words;
  for (int64_t index = 0; index < type.getNumElements(); ++index)
    words.push_back({this, shader->extract(vector.value, index)});
  return words;
}

//===---- Identity and memory
//-------------------------------------------------------------------===//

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
               Storage::PushConstant);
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
      s.global("table" + std::to_string(s.tables.size()), array, Storage::Workgroup));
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
  Type type = spv::PointerType::get(first.value.getType(), Storage::Function);
  Variable made{{this, s.atEntry([&] {
                   return s.create<spv::VariableOp>(type, Storage::Function, nullptr);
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

//===---- Cooperative matrices
//------------------------------------------------------------------===//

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

//===---- Control
//-------------------------------------------------------------------------------===//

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
