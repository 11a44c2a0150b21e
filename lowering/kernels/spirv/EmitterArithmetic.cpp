// The emitter's arithmetic, with the folding that drivers do not do for themselves.

#include "lowering/kernels/spirv/Shader.h"

#include <bit>

namespace waiops::lowering::spirv {

Word Emitter::number(int64_t value, unsigned bits) {
  if (bits == 1)
    return {this, shader->constant(shader->builder.getBoolAttr(value != 0))};
  if (bits == 32)
    return {this, shader->word(value)};
  shader->need(spv::Capability::Int64);
  return {this, shader->constant(shader->builder.getI64IntegerAttr(value))};
}

Word Emitter::hiddenOne() {
  return split({this, shader->builtin("NumWorkgroups", shader->vectorOf(3))})[2];
}

/// What needs no instruction, or a cheaper one; and what a driver would get wrong.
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
  // NVIDIA's driver 580 drops the negation from max(max(x, 0 - x), y), so it is shown none.
  if (kind == Binary::Subtract && width == 32 && left == 0 && !right)
    return hiddenOne() - 1 - b;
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
  if (width == 64 && kind == Binary::ShiftLeft && *right > 8 && *right < 32)
    return binary(kind, a, resize(hiddenOne() * *right, 64, false));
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

} // namespace waiops::lowering::spirv
