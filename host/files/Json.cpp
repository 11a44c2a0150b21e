#include "host/files/Json.h"

#include "host/files/Text.h"

#include <boost/json.hpp>

#include <algorithm>
#include <cmath>

namespace json = boost::json;

namespace waiops::host {
namespace {

Failure bad(std::string message) { return {Code::File, std::move(message)}; }

std::string excerpt(const json::value &value) { return json::serialize(value).substr(0, 40); }

} // namespace

Result<json::value> parseJson(std::string_view text) {
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    return bad("it is UTF-16; save it as UTF-8");
  text = withoutByteOrderMark(text);
  json::parser parser;
  json::error_code error;
  size_t consumed = parser.write(text.data(), text.size(), error);
  if (error)
    return bad("it is not JSON: " + error.message() + " at byte " + std::to_string(consumed));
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
  constexpr int64_t kExact = int64_t{1} << 53;
  if (-kExact <= value && value <= kExact)
    return value;
  return json::string(std::to_string(value));
}

Result<Tensor> tensorFromJson(const json::value &value) {
  auto list = [&](std::string_view key) {
    const json::value *member = value.is_object() ? value.get_object().if_contains(key) : nullptr;
    return member ? member->if_array() : nullptr;
  };
  const json::array *sizes = list("shape"), *data = list("data");
  if (!sizes || !data || sizes->size() != 3)
    return bad(R"(a tensor is {"shape": [C, H, W], "data": [...]})");

  Tensor tensor;
  int64_t *sides[] = {&tensor.shape.channels, &tensor.shape.height, &tensor.shape.width};
  int64_t product = 1;
  for (size_t axis = 0; axis < 3; ++axis) {
    Result<int64_t> size = integerFromJson((*sizes)[axis]);
    if (!size || *size < 0 ||
        __builtin_mul_overflow(product, std::max<int64_t>(*size, 1), &product))
      return bad(excerpt(*sizes) + " is not a shape: three integers, none negative");
    *sides[axis] = *size;
  }
  if (tensor.shape.elements() != std::ssize(*data))
    return bad("the shape " + excerpt(*sizes) + " has " +
               counted(tensor.shape.elements(), "element") + ", and the data has " +
               std::to_string(data->size()));
  tensor.data.reserve(data->size());
  for (const json::value &element : *data) {
    WAIOPS_ASSIGN(int64_t integer, integerFromJson(element));
    tensor.data.push_back(integer);
  }
  return tensor;
}

Result<Tensor> decodeJsonTensor(std::string_view file) {
  WAIOPS_ASSIGN(json::value document, parseJson(file));
  return tensorFromJson(document);
}

std::string encodeJsonTensor(const Tensor &tensor) {
  json::array data;
  data.reserve(tensor.data.size());
  for (int64_t element : tensor.data)
    data.push_back(integerToJson(element));
  json::object document;
  document["shape"] = {tensor.shape.channels, tensor.shape.height, tensor.shape.width};
  document["data"] = std::move(data);
  return json::serialize(document) + "\n";
}

} // namespace waiops::host
