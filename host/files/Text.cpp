#include "host/files/Text.h"

#include <algorithm>
#include <bit>
#include <charconv>

namespace waiops::host {
namespace {

/// The length of the character that starts `text`, or 0 if it must not be shown.
size_t printableLength(std::string_view text) {
  auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80)
    return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  size_t length = std::countl_one(lead);
  if (length < 2 || length > 4 || length > text.size())
    return 0;
  uint32_t point = lead & 0x7f >> length;
  for (char next : text.substr(1, length - 1)) {
    if ((next & 0xc0) != 0x80)
      return 0;
    point = point << 6 | (next & 0x3f);
  }
  // Each length has a least code point; that of two bytes also leaves out the C1 controls.
  constexpr uint32_t kLeast[] = {0xa0, 0x800, 0x10000};
  constexpr std::pair<uint32_t, uint32_t> kHidden[] = {
      {0x61c, 0x61c},   {0x200e, 0x200f}, {0x2028, 0x202e}, {0x2066, 0x2069},
      {0xd800, 0xdfff}, {0xfffe, 0xffff}, {0x110000, ~0U}};
  for (auto [first, last] : kHidden)
    if (first <= point && point <= last)
      return 0;
  return point < kLeast[length - 2] ? 0 : length;
}

} // namespace

std::string printable(std::string_view text) {
  constexpr char kDigits[] = "0123456789abcdef";
  std::string shown;
  while (!text.empty()) {
    size_t length = printableLength(text);
    if (length > 0)
      shown += text.substr(0, length);
    else
      shown += {'\\', 'x', kDigits[text[0] >> 4 & 15], kDigits[text[0] & 15]};
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return shown;
}

std::string inQuotes(std::string_view text) { return "'" + std::string(text) + "'"; }

std::string counted(int64_t count, std::string_view noun) {
  return std::to_string(count) + " " + std::string(noun) + (count == 1 ? "" : "s");
}

std::string listed(const std::vector<std::string> &items) {
  std::string text;
  for (const std::string &item : items)
    text += (&item == items.data() ? "" : ", ") + item;
  return text;
}

std::string tabulate(const std::vector<Row> &rows, std::string_view alignment) {
  auto widthOf = [](const std::string &cell) -> size_t {
    return std::ranges::count_if(printable(cell), [](char byte) { return (byte & 0xc0) != 0x80; });
  };
  std::vector<size_t> widths(alignment.size());
  for (const Row &row : rows)
    for (size_t column = 0; column < row.size(); ++column)
      widths[column] = std::max(widths[column], widthOf(row[column]));
  std::string text;
  for (const Row &row : rows) {
    std::string line;
    for (size_t column = 0; column < row.size(); ++column) {
      std::string cell = printable(row[column]), gap(widths[column] - widthOf(row[column]), ' ');
      line += (alignment[column] == '<' ? cell + gap : gap + cell) + "  ";
    }
    text += line.substr(0, line.find_last_not_of(' ') + 1) + "\n";
  }
  return text;
}

std::vector<std::string> split(std::string_view text, char separator) {
  text.remove_suffix(text.ends_with('\n') ? 1 : 0);
  std::vector<std::string> parts(text.empty() ? 0 : 1);
  for (char letter : text)
    if (letter == separator)
      parts.emplace_back();
    else
      parts.back() += letter;
  return parts;
}

bool isDecimal(std::string_view text) {
  text.remove_prefix(text.starts_with('-') ? 1 : 0);
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

std::optional<int64_t> parseInteger(std::string_view text) {
  int64_t value = 0;
  auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size())
    return std::nullopt;
  return value;
}

std::string_view withoutByteOrderMark(std::string_view text) {
  return text.substr(text.starts_with("\xef\xbb\xbf") ? 3 : 0);
}

} // namespace waiops::host
