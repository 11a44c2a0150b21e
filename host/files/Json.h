// JSON in users' files: documents, and the integers and tensors of SPEC §7. Internal.
#pragma once

#include "runtime/core/Status.h"
#include "runtime/core/Tensor.h"

#include <string>
#include <string_view>

namespace boost::json {
class value;
} // namespace boost::json

namespace waiops::host {

/// Allows a byte-order mark. A failure says where the syntax is wrong.
Result<boost::json::value> parseJson(std::string_view text);

/// A number or a string of digits. One past 64 bits is a FieldRange refusal with no site.
Result<int64_t> integerFromJson(const boost::json::value &value);
/// A number, or a string beyond ±2^53.
boost::json::value integerToJson(int64_t value);

/// {"shape": [C, H, W], "data": [...]}
Result<Tensor> tensorFromJson(const boost::json::value &value);

Result<Tensor> decodeJsonTensor(std::string_view file);
std::string encodeJsonTensor(const Tensor &tensor);

} // namespace waiops::host
