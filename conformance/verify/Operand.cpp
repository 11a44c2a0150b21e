#include "conformance/verify/Operand.h"

#include "runtime/core/Text.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstring>
#include <functional>
#include <limits>
#include <vector>

namespace waiops::verify {
namespace {

static_assert(std::numeric_limits<double>::is_iec559);
static_assert(std::numeric_limits<long double>::digits >= 63);

template <class T> T load(const void *address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

float fromBf16(uint16_t bits) { return std::bit_cast<float>(uint32_t{bits} << 16); }

/// Moves the fields to their places in a double, and adds the difference between the biases.
/// Subnormals have no leading 1 to move, and are multiplied out.
double fromFp16(uint16_t bits) {
  uint64_t magnitude = bits & 0x7fff, sign = uint64_t{bits} >> 15 << 63;
  uint64_t rebias = uint64_t{magnitude >= 0x7c00 ? 2047U - 31 : 1023U - 15} << 52;
  uint64_t wide = magnitude < 0x400 ? std::bit_cast<uint64_t>(int(magnitude) * 0x1p-24)
                                    : (magnitude << 42) + rebias;
  return std::bit_cast<double>(wide | sign);
}

template <class Stored, class Number, class Decode = std::identity>
void widen(const uint8_t *bytes, std::span<Number> values, Decode decode = {}) {
  for (size_t i = 0; i < values.size(); ++i)
    values[i] = static_cast<Number>(decode(load<Stored>(bytes + i * sizeof(Stored))));
}

template <class Number> void widen(const Operand &operand, size_t first, std::span<Number> values) {
  const uint8_t *bytes = operand.data + first * operand.type->bytes;
  switch (operand.type->code) {
  case tosa_datatype_bool_t:
    return widen<uint8_t>(bytes, values, [](uint8_t byte) { return byte != 0; });
  case tosa_datatype_int4_t:
  case tosa_datatype_int8_t:
    return widen<int8_t>(bytes, values);
  case tosa_datatype_int16_t:
    return widen<int16_t>(bytes, values);
  case tosa_datatype_int32_t:
    return widen<int32_t>(bytes, values);
  case tosa_datatype_int48_t:
    return widen<int64_t>(bytes, values);
  case tosa_datatype_fp16_t:
    return widen<uint16_t>(bytes, values, [](uint16_t bits) { return fromFp16(bits); });
  case tosa_datatype_bf16_t:
    return widen<uint16_t>(bytes, values, [](uint16_t bits) { return fromBf16(bits); });
  case tosa_datatype_fp32_t:
    return widen<float>(bytes, values);
  case tosa_datatype_fp64_t:
    return widen<double>(bytes, values);
  }
}

} // namespace

Result<Operand> Operand::from(const tosa_tensor_t *tensor, std::string_view role) {
  auto bad = [&](const auto &...parts) {
    return Failure{Code::Usage, joinText("the ", role, " tensor ", parts...)};
  };
  if (!tensor)
    return bad("is missing");

  // C lets an enumeration hold any int, and C++ does not.
  static_assert(sizeof(tosa_datatype_t) == sizeof(int));
  int code = load<int>(&tensor->data_type);
  const ElementType *type = std::ranges::find(kElementTypes, code, &ElementType::code);
  if (type == std::end(kElementTypes))
    return bad("has the unknown data type ", code, "; the known ones are 0 to 8, and 99");

  if (tensor->num_dims < 0)
    return bad("has the negative rank ", tensor->num_dims);
  if (tensor->num_dims > 0 && !tensor->shape)
    return bad("has rank ", tensor->num_dims, " and no shape");
  std::span<const int32_t> shape(tensor->shape, tensor->num_dims);
  size_t bytes = type->bytes;
  for (int32_t size : shape) {
    if (size < 1)
      return bad("has the shape ", spellSizes(shape), "; each size must be at least 1");
    if (__builtin_mul_overflow(bytes, size, &bytes))
      return bad("has the shape ", spellSizes(shape), ", which is more than memory can hold");
  }

  size_t count = bytes / type->bytes;
  if (!tensor->data)
    return bad("has no data");
  if (tensor->size < bytes && tensor->size != count)
    return bad("has ", tensor->size, " bytes of data; ", type->name, " of shape ",
               spellSizes(shape), " takes ", bytes);
  return Operand{type, shape, tensor->data, count};
}

void Operand::read(size_t first, std::span<double> values) const { widen(*this, first, values); }

void Operand::read(size_t first, std::span<long double> values) const {
  widen(*this, first, values);
}

std::string Operand::spellElement(size_t index) const {
  long double value = 0;
  read(index, std::span(&value, 1));
  if (type->isFloat())
    return spellNumber(static_cast<double>(value));
  if (type->code == tosa_datatype_bool_t)
    return value != 0 ? "true" : "false";
  return std::to_string(static_cast<int64_t>(value));
}

std::string Operand::spellPosition(size_t index) const {
  std::vector<int32_t> position(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; index /= shape[axis])
    position[axis] = static_cast<int32_t>(index % shape[axis]);
  return spellSizes(position);
}

std::string spellSizes(std::span<const int32_t> sizes) {
  std::string text;
  for (int32_t size : sizes)
    text += joinText(text.empty() ? "" : ", ", size);
  return "[" + text + "]";
}

std::string spellNumber(double value) {
  if (std::isnan(value))
    return "NaN";
  char digits[32];
  return {digits, std::to_chars(std::begin(digits), std::end(digits), value).ptr};
}

} // namespace waiops::verify
