#include "host/files/Json.h"

#include "host/files/Text.h"

#include <boost/json.hpp>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdio>
#include <utility>

namespace json = boost::json;

namespace waiops::host {
namespace {

Failure bad(std::string message) { return {Code::File, std::move(message)}; }

std::string excerpt(const json::value &value) { return json::serialize(value).substr(0, 40); }

} // namespace

Result<std::string_view> jsonTextOf(std::string_view file) {
  if (file.starts_with("\xff\xfe") || file.starts_with("\xfe\xff"))
    return bad("it is UTF-16; save it as UTF-8");
  return withoutByteOrderMark(file);
}

Failure notJson(const std::string &why, size_t offset) {
  return bad(joinText("it is not JSON: ", why, " at byte ", offset));
}

Result<json::value> parseJson(std::string_view text) {
  WAIOPS_ASSIGN(text, jsonTextOf(text));
  json::parser parser;
  json::error_code error;
  size_t consumed = parser.write(text.data(), text.size(), error);
  if (error)
    return notJson(error.message(), consumed);
  return parser.release();
}

Result<int64_t> integerFromJson(const json::value &value) {
  if (value.is_int64())
    return value.get_int64();
  if (value.is_string())
    if (std::optional<int64_t> parsed = parseInteger(value.get_string()))
      return *parsed;
  // The parser turns an integer past 64 bits into a double.
  if (value.is_uint64() || (value.is_string() && isDecimal(value.get_string())) ||
      (value.is_double() && std::abs(value.get_double()) >= 0x1p63))
    return Failure{Code::FieldRange, excerpt(value) + " does not fit 64 signed bits"};
  if (value.is_double())
    return bad(std::to_string(value.get_double()) +
               " is written with a fraction or an exponent; an integer has neither");
  return bad(excerpt(value) + " is not an integer");
}

json::value integerToJson(int64_t value) {
  if (kJsonNumbers.contains(value))
    return value;
  return json::string(std::to_string(value));
}

Result<Shape> shapeFromJson(const json::value &sizes, std::optional<size_t> count) {
  if (!count || !sizes.is_array() || sizes.get_array().size() != 3)
    return bad(R"(a tensor is {"shape": [C, H, W], "data": [...]})");
  Shape shape;
  int64_t *sides[] = {&shape.channels, &shape.height, &shape.width};
  int64_t product = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    Result<int64_t> size = integerFromJson(sizes.get_array()[axis]);
    if (!size || *size < 0 ||
        __builtin_mul_overflow(product, std::max<int64_t>(*size, 1), &product))
      return bad(excerpt(sizes) + " is not a shape: three integers, none negative");
    *sides[axis] = *size;
  }
  if (!std::cmp_equal(shape.elements(), *count))
    return bad(joinText("the shape ", excerpt(sizes), " has ", counted(shape.elements(), "element"),
                        ", and the data has ", *count));
  return shape;
}

Result<Tensor> tensorFromJson(const json::value &value) {
  const json::value absent;
  auto member = [&](std::string_view key) -> const json::value & {
    return value.is_object() && value.get_object().contains(key) ? value.get_object().at(key)
                                                                 : absent;
  };
  const json::array *data = member("data").if_array();
  Tensor tensor;
  WAIOPS_ASSIGN(tensor.shape,
                shapeFromJson(member("shape"), data ? std::optional(data->size()) : std::nullopt));
  tensor.data.reserve(data->size());
  for (const json::value &element : *data) {
    WAIOPS_ASSIGN(int64_t integer, integerFromJson(element));
    tensor.data.push_back(integer);
  }
  return tensor;
}

std::string printableJson(std::string_view text) {
  std::string shown;
  while (!text.empty()) {
    auto lead = static_cast<uint8_t>(text[0]);
    std::string_view letter = text.substr(0, std::max(std::countl_one(lead), 1));
    text.remove_prefix(letter.size());
    // A writer has escaped the ASCII controls already; and any other that is hidden fits 16 bits.
    if (lead < 0x7f || printable(letter) == letter) {
      shown += letter;
      continue;
    }
    unsigned point = lead & 0x7f >> std::countl_one(lead);
    for (char next : letter.substr(1))
      point = point << 6 | (next & 0x3f);
    char escape[8];
    std::snprintf(escape, sizeof escape, "\\u%04x", point & 0xffff);
    shown += escape;
  }
  return shown;
}

} // namespace waiops::host
