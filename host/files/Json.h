// JSON in users' files: documents, and the integers and tensors of SPEC §7. Internal.
#pragma once

#include "dialect/ops/Interval.h"
#include "runtime/core/Status.h"
#include "runtime/core/Tensor.h"

#include <string>
#include <string_view>

namespace boost::json {
class value;
} // namespace boost::json

namespace waiops::host {

/// The integers that a writer spells as numbers, and not as strings.
inline constexpr Interval kJsonNumbers{-(int64_t{1} << 53), int64_t{1} << 53};

/// A file's text, less any byte-order mark.
Result<std::string_view> jsonTextOf(std::string_view file);
Failure notJson(const std::string &why, size_t offset);

/// For those who scan JSON without parsing it: the quotation mark that ends the string which starts
/// at `opening`, or a place at or past the text's end.
inline size_t closingQuote(std::string_view text, size_t opening) {
  size_t at = opening + 1;
  while (at < text.size() && text[at] != '"')
    at += text[at] == '\\' ? 2 : 1;
  return at;
}

/// Allows a byte-order mark. A failure says where the syntax is wrong.
Result<boost::json::value> parseJson(std::string_view text);

/// A number or a string of digits. One past 64 bits is a FieldRange refusal with no site.
Result<int64_t> integerFromJson(const boost::json::value &value);
/// A number, or a string beyond ±2^53.
boost::json::value integerToJson(int64_t value);

/// {"shape": [C, H, W], "data": [...]}
Result<Tensor> tensorFromJson(const boost::json::value &value);
/// Of a tensor whose "shape" is `sizes`, and whose "data", if that is a list, has `count` entries.
Result<Shape> shapeFromJson(const boost::json::value &sizes, std::optional<size_t> count);

/// The same JSON, with escapes for the characters that `printable` would not show.
std::string printableJson(std::string_view text);

} // namespace waiops::host
