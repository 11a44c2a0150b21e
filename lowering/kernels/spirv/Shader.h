// What the emitter's own files share. Internal; the spirv dialect's headers stay behind it.
#pragma once

#include "lowering/kernels/spirv/Emitter.h"

#include <mlir/Dialect/SPIRV/IR/SPIRVDialect.h>
#include <mlir/Dialect/SPIRV/IR/SPIRVOps.h>

#include <map>

namespace waiops::lowering::spirv {

namespace spv = mlir::spirv;
using mlir::Type;
using mlir::Value;
using spv::StorageClass;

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
  Value global(const std::string &name, Type pointee, StorageClass storage,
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
    if (interface.matrix || storage == StorageClass::Input)
      listed.push_back(mlir::FlatSymbolRefAttr::get(variable));
    return pointer = atEntry([&] { return create<spv::AddressOfOp>(variable); });
  }

  Value builtin(llvm::StringRef name, Type type) {
    Value pointer = global(name.str(), type, StorageClass::Input,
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
               StorageClass::StorageBuffer, [&](spv::GlobalVariableOp variable) {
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
    return create<spv::AccessChainOp>(global("tile", array, StorageClass::Workgroup), indices);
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

} // namespace waiops::lowering::spirv
