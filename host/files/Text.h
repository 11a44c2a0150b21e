// Users' text, made safe for where it is shown. Internal.
#pragma once

#include "runtime/core/Text.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace waiops::host {

/// Spells control characters, direction overrides and invalid UTF-8 as \xNN, so that the text stays
/// on its line and cannot drive a terminal. The result is valid in JSON and XML too.
std::string printable(std::string_view text);

/// The text between single quotes.
std::string inQuotes(std::string_view text);

/// "1 input", "2 inputs".
std::string counted(int64_t count, std::string_view noun);

/// "a, b, c".
std::string listed(const std::vector<std::string> &items);

using Row = std::vector<std::string>;
/// Printable lines with the cells in columns. `alignment` has '<' or '>' for each column.
std::string tabulate(const std::vector<Row> &rows, std::string_view alignment);

/// The parts between separators; none for empty text, and none after a last newline.
std::vector<std::string> split(std::string_view text, char separator);

/// Decimal digits with an optional '-', and nothing else.
bool isDecimal(std::string_view text);
/// Such digits, if they fit 64 bits.
std::optional<int64_t> parseInteger(std::string_view text);

std::string_view withoutByteOrderMark(std::string_view text);

} // namespace waiops::host
