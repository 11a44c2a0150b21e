#include "lowering/cpu/Emitter.h"

#include <mlir/Dialect/LLVMIR/LLVMDialect.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/Vector/IR/VectorOps.h>
#include <mlir/IR/Matchers.h>
#include <mlir/IR/TypeUtilities.h>

namespace waiops::lowering::cpu {

namespace arith = mlir::arith;
namespace scf = mlir::scf;
namespace vector = mlir::vector;
namespace LLVM = mlir::LLVM;

namespace {

enum Argument { Bindings, Parameters, Workgroup, Scratch };

llvm::SmallVector<mlir::Value> unwrap(llvm::ArrayRef<Lanes> all) {
  return llvm::map_to_vector(all, [](Lanes each) { return each.value; });
}

template <class Op> mlir::OperationName nameOfOp(mlir::OpBuilder &builder) {
  return {Op::getOperationName(), builder.getContext()};
}

} // namespace

int64_t Lanes::count() const {
  auto type = mlir::dyn_cast<mlir::VectorType>(value.getType());
  return type ? type.getNumElements() : 1;
}

unsigned Lanes::bits() const { return mlir::getElementTypeOrSelf(value).getIntOrFloatBitWidth(); }

std::optional<int64_t> Lanes::constant() const {
  auto op = value.getDefiningOp<arith::ConstantIntOp>();
  return op ? std::optional(op.value()) : std::nullopt;
}

Address Address::operator+(int64_t bytes) const {
  return bytes == 0 ? *this
                    : Address{owner, owner->offset(value, owner->number(bytes, 64).value, 8)};
}

Address Address::at(Lanes index, int64_t strideBytes) const {
  Lanes bytes = owner->resize(index, 64, false) * strideBytes;
  return bytes.constant() == 0 ? *this : Address{owner, owner->offset(value, bytes.value, 8)};
}

Emitter::Emitter(mlir::ModuleOp module, llvm::StringRef name)
    : builder(mlir::OpBuilder::atBlockEnd(module.getBody())), location(builder.getUnknownLoc()) {
  mlir::MLIRContext *context = module.getContext();
  mlir::Type pointer = LLVM::LLVMPointerType::get(context);
  auto type = LLVM::LLVMFunctionType::get(LLVM::LLVMVoidType::get(context),
                                          {pointer, pointer, builder.getI32Type(), pointer});
  auto function = LLVM::LLVMFuncOp::create(builder, location, name, type);
  function.setNoUnwind(true);
  made = function;
  entry = function.addEntryBlock(builder);
  builder.setInsertionPointToEnd(entry);
  builder.setInsertionPoint(LLVM::ReturnOp::create(builder, location, mlir::ValueRange()));
}

Address Emitter::binding(int64_t index) {
  Address slot = Address{this, entry->getArgument(Bindings)} + 8 * index;
  return {this, LLVM::LoadOp::create(builder, location, slot.value.getType(), slot.value)};
}

Lanes Emitter::parameter(int64_t index) {
  return load(Address{this, entry->getArgument(Parameters)} + 4 * index, 32);
}

Lanes Emitter::workgroup() { return {this, entry->getArgument(Workgroup)}; }

Address Emitter::scratch(int64_t bytes) {
  return Address{this, entry->getArgument(Scratch)} +
         std::exchange(scratchUsed, scratchUsed + int64_t(llvm::alignTo(bytes, 64)));
}

mlir::Type Emitter::typeOf(unsigned bits, int64_t count) {
  mlir::Type element = builder.getIntegerType(bits);
  return count == 1 ? element : mlir::VectorType::get(count, element);
}

Values Emitter::wrap(mlir::ValueRange values) {
  return llvm::map_to_vector(values, [&](mlir::Value value) { return Lanes{this, value}; });
}

Values Emitter::create(mlir::OperationName name, llvm::ArrayRef<Lanes> operands,
                       llvm::ArrayRef<unsigned> resultBits,
                       llvm::ArrayRef<mlir::NamedAttribute> attributes) {
  int64_t count = 1;
  for (Lanes operand : operands)
    count = std::max(count, operand.count());
  mlir::OperationState state(location, name);
  for (Lanes operand : operands)
    state.operands.push_back(splat(operand, count).value);
  for (unsigned bits : resultBits)
    state.types.push_back(typeOf(bits, count));
  state.addAttributes(attributes);
  mlir::Operation *op = builder.create(state);
  llvm::SmallVector<mlir::Value> folded;
  if (mlir::failed(builder.tryFold(op, folded)) || folded.empty())
    return wrap(op->getResults());
  op->erase();
  return wrap(folded);
}

Lanes Emitter::number(int64_t value, unsigned bits) {
  llvm::APInt wrapped = llvm::APInt(64, uint64_t(value)).trunc(bits);
  return {this, arith::ConstantOp::create(builder, location,
                                          builder.getIntegerAttr(typeOf(bits, 1), wrapped))};
}

Lanes Emitter::numbers(llvm::ArrayRef<int64_t> values) {
  if (llvm::all_equal(values))
    return number(values.front());
  llvm::SmallVector<int32_t> words(values.begin(), values.end());
  return {this, arith::ConstantOp::create(builder, location, builder.getI32VectorAttr(words))};
}

Lanes Emitter::binary(Binary kind, Lanes a, Lanes b) {
  return create(nameOf(kind, builder.getContext()), {a, b}, a.bits()).front();
}

Lanes Emitter::unsignedMin(Lanes a, int64_t b) {
  return create(nameOfOp<arith::MinUIOp>(builder), {a, number(b, a.bits())}, a.bits()).front();
}

Lanes Emitter::compare(Predicate predicate, Lanes a, Lanes b) {
  mlir::NamedAttribute which("predicate",
                             arith::CmpIPredicateAttr::get(builder.getContext(), predicate));
  return create(nameOfOp<arith::CmpIOp>(builder), {a, b}, 1, which).front();
}

Lanes Emitter::select(Lanes condition, Lanes ifTrue, Lanes ifFalse) {
  return create(nameOfOp<arith::SelectOp>(builder), {condition, ifTrue, ifFalse}, ifTrue.bits())
      .front();
}

Lanes Emitter::resize(Lanes x, unsigned bits, bool isSigned) {
  if (bits == x.bits())
    return x;
  mlir::OperationName name = bits < x.bits() ? nameOfOp<arith::TruncIOp>(builder)
                             : isSigned      ? nameOfOp<arith::ExtSIOp>(builder)
                                             : nameOfOp<arith::ExtUIOp>(builder);
  return create(name, x, bits).front();
}

Values Emitter::apply(mlir::Operation *scalarOp, llvm::ArrayRef<Lanes> operands) {
  auto bits = llvm::map_to_vector(scalarOp->getResultTypes(),
                                  [](mlir::Type type) { return type.getIntOrFloatBitWidth(); });
  return create(scalarOp->getName(), operands, bits, scalarOp->getAttrs());
}

Lanes Emitter::root(Lanes x) {
  // Floating point only estimates. In any rounding mode the estimate is within 0.05 of the root, so
  // rounding it gives the floor or one more, and integers settle which.
  mlir::Type real = builder.getF32Type();
  mlir::TypedAttr half = builder.getF32FloatAttr(0.5);
  if (x.count() > 1) {
    auto type = mlir::VectorType::get(x.count(), real);
    real = type;
    half = mlir::DenseElementsAttr::get(type, mlir::Attribute(half));
  }
  mlir::Value estimate = arith::SIToFPOp::create(builder, location, real, max(x, 0).value);
  estimate = LLVM::SqrtOp::create(builder, location, real, estimate);
  estimate = arith::AddFOp::create(builder, location, estimate,
                                   arith::ConstantOp::create(builder, location, half));
  Lanes nearest{this, arith::FPToSIOp::create(builder, location, x.value.getType(), estimate)};
  return nearest + ((x - nearest * nearest) >> 31);
}

Lanes Emitter::splat(Lanes x, int64_t count) {
  if (x.count() == count)
    return x;
  return {this,
          builder.createOrFold<vector::BroadcastOp>(location, typeOf(x.bits(), count), x.value)};
}

Lanes Emitter::firstLane(Lanes x) {
  return x.count() == 1
             ? x
             : Lanes{this, vector::ExtractOp::create(builder, location, x.value, int64_t(0))};
}

Lanes Emitter::any(Lanes conditions) {
  if (conditions.count() == 1)
    return conditions;
  return {this, vector::ReductionOp::create(builder, location, vector::CombiningKind::OR,
                                            conditions.value)};
}

Lanes Emitter::shuffle(Lanes a, Lanes b, llvm::ArrayRef<int64_t> mask) {
  return {this, vector::ShuffleOp::create(builder, location, a.value, b.value, mask)};
}

Lanes Emitter::bitcast(Lanes x, unsigned bits) {
  return {this, LLVM::BitcastOp::create(builder, location,
                                        typeOf(bits, x.count() * x.bits() / bits), x.value)};
}

Lanes Emitter::intrinsic(llvm::StringRef name, int64_t count, llvm::ArrayRef<Lanes> operands) {
  return {this, LLVM::CallIntrinsicOp::create(builder, location, typeOf(32, count),
                                              builder.getStringAttr(name), unwrap(operands))
                    ->getResult(0)};
}

Lanes Emitter::pin(Lanes x, llvm::StringRef registerClass) {
  mlir::OperationState state(location, LLVM::InlineAsmOp::getOperationName(), x.value,
                             x.value.getType());
  state.addAttribute("asm_string", builder.getStringAttr(""));
  state.addAttribute("constraints", builder.getStringAttr("=" + registerClass + ",0"));
  state.addAttribute("has_side_effects", builder.getUnitAttr());
  return {this, builder.create(state)->getResult(0)};
}

mlir::Value Emitter::offset(mlir::Value pointer, mlir::Value index, unsigned elementBits) {
  mlir::Type type = pointer.getType();
  if (int64_t count = Lanes{this, index}.count(); count > 1)
    type = mlir::VectorType::get(count, type);
  return LLVM::GEPOp::create(builder, location, type, typeOf(elementBits, 1), pointer,
                             mlir::ValueRange(index));
}

Lanes Emitter::load(Address from, unsigned bits, int64_t count) {
  return {this, LLVM::LoadOp::create(builder, location, typeOf(bits, count), from.value, 1)};
}

Lanes Emitter::gather(Address base, Lanes index, unsigned bits) {
  if (index.count() == 1)
    return load(base.at(index, bits / 8), bits);
  mlir::Value pointers = offset(base.value, index.value, bits);
  Lanes all = splat(number(1, 1), index.count());
  return {this, LLVM::masked_gather::create(builder, location, typeOf(bits, index.count()),
                                            pointers, all.value, mlir::ValueRange(), 1)};
}

void Emitter::store(Address to, Lanes x) {
  LLVM::StoreOp::create(builder, location, x.value, to.value, 1);
}

void Emitter::storeAtomically(Address to, Lanes x) {
  LLVM::StoreOp::create(builder, location, x.value, to.value, x.bits() / 8)
      .setOrdering(LLVM::AtomicOrdering::monotonic);
}

Values Emitter::loop(Lanes begin, Lanes end, Lanes step, const Values &first,
                     llvm::function_ref<Values(Lanes, const Values &)> body) {
  if (std::optional<int64_t> length = (end - begin).constant();
      length && *length == step.constant())
    return body(begin, first);
  auto fill = [&](mlir::OpBuilder &inner, mlir::Location, mlir::Value index,
                  mlir::ValueRange carried) {
    mlir::OpBuilder::InsertionGuard guard(builder);
    builder.setInsertionPointToEnd(inner.getInsertionBlock());
    scf::YieldOp::create(builder, location, unwrap(body({this, index}, wrap(carried))));
  };
  return wrap(
      scf::ForOp::create(builder, location, begin.value, end.value, step.value, unwrap(first), fill)
          .getResults());
}

void Emitter::loop(Lanes begin, Lanes end, llvm::function_ref<void(Lanes)> body) {
  loop(begin, end, number(1, begin.bits()), {}, [&](Lanes index, const Values &) {
    body(index);
    return Values();
  });
}

Values Emitter::branch(Lanes condition, llvm::function_ref<Values()> ifTrue,
                       llvm::function_ref<Values()> ifFalse) {
  if (std::optional<int64_t> known = condition.constant())
    return *known != 0 ? ifTrue() : ifFalse();
  auto side = [&](llvm::function_ref<Values()> body) {
    return [this, body](mlir::OpBuilder &inner, mlir::Location) {
      mlir::OpBuilder::InsertionGuard guard(builder);
      builder.setInsertionPointToEnd(inner.getInsertionBlock());
      scf::YieldOp::create(builder, location, unwrap(body()));
    };
  };
  return wrap(scf::IfOp::create(builder, location, condition.value, side(ifTrue), side(ifFalse))
                  .getResults());
}

void Emitter::when(Lanes condition, llvm::function_ref<void()> body) {
  auto taken = [&] {
    body();
    return Values();
  };
  branch(condition, taken, [] { return Values(); });
}

} // namespace waiops::lowering::cpu
