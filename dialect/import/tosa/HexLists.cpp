#include "dialect/import/tosa/HexLists.h"

#include "dialect/import/real/Limits.h"
#include "dialect/ops/Interval.h"

#include <algorithm>
#include <charconv>
#include <optional>
#include <span>
#include <vector>

namespace waiops::importer {
namespace {

constexpr std::string_view kOpening = "dense<";
/// In bytes. Respelling moves the columns that MLIR's messages name, so it is kept for weights.
constexpr size_t kShortestList = 4096;

bool isSpace(char byte) { return byte == ' ' || byte == '\n' || byte == '\r' || byte == '\t'; }

bool isInList(char byte) {
  return (byte >= '0' && byte <= '9') || byte == ',' || byte == '-' || byte == '[' || byte == ']' ||
         isSpace(byte);
}

struct Cursor {
  std::string_view rest;

  void skipSpace() {
    while (!rest.empty() && isSpace(rest[0]))
      rest.remove_prefix(1);
  }

  bool take(std::string_view word) {
    skipSpace();
    bool found = rest.starts_with(word);
    rest.remove_prefix(found ? word.size() : 0);
    return found;
  }

  /// MLIR has no -0.
  std::optional<int64_t> takeNumber() {
    skipSpace();
    int64_t value = 0;
    auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
    if (error != std::errc() || (value == 0 && rest[0] == '-'))
      return std::nullopt;
    rest.remove_prefix(end - rest.data());
    return value;
  }
};

struct ListType {
  std::vector<int64_t> dims;
  int bytes = 0;
  Interval range; ///< A signless integer may be spelt with a sign or without.
};

/// From what follows a list, such as `> : tensor<4x3xi8>`.
std::optional<ListType> typeAt(Cursor text) {
  if (!text.take(">") || !text.take(":") || !text.take("tensor<"))
    return std::nullopt;
  ListType type;
  while (std::optional<int64_t> dim = text.takeNumber()) {
    if (*dim < 1 || !text.take("x") || std::ssize(type.dims) == kMostRank)
      return std::nullopt;
    type.dims.push_back(*dim);
  }
  bool isSigned = text.take("si"), isUnsigned = !isSigned && text.take("ui");
  int64_t bits = isSigned || isUnsigned || text.take("i") ? text.takeNumber().value_or(0) : 0;
  if ((bits != 8 && bits != 16 && bits != 32) || !text.take(">"))
    return std::nullopt;
  int64_t half = int64_t{1} << (bits - 1);
  type.bytes = int(bits / 8);
  type.range = {isUnsigned ? 0 : -half, (isSigned ? half : 2 * half) - 1};
  return type;
}

/// False unless the brackets have just these dimensions, and the entries suit the type.
bool appendEntries(Cursor &list, std::span<const int64_t> dims, const ListType &type,
                   std::string &hex) {
  if (dims.empty()) {
    std::optional<int64_t> value = list.takeNumber();
    if (!value || !type.range.contains(*value))
      return false;
    for (int byte = 0; byte < type.bytes; ++byte)
      for (int nibble : {4, 0})
        hex += "0123456789ABCDEF"[*value >> (8 * byte + nibble) & 15];
    return true;
  }
  for (int64_t index = 0; index < dims[0]; ++index)
    if (!list.take(index == 0 ? "[" : ",") || !appendEntries(list, dims.subspan(1), type, hex))
      return false;
  return list.take("]");
}

/// Appends nothing, and gives false, if the list is to stay as it is.
bool appendInHex(std::string_view list, std::string_view after, std::string &out) {
  std::optional<ListType> type = list.size() < kShortestList ? std::nullopt : typeAt({after});
  if (!type)
    return false;
  size_t lines = std::ranges::count(list, '\n'), start = out.size();
  double digits = 2 * type->bytes;
  for (int64_t dim : type->dims)
    digits *= double(dim);
  if (digits + double(lines) > 2 * double(list.size()))
    return false;
  out += "\"0x";
  Cursor entries{list};
  bool sound = appendEntries(entries, type->dims, *type, out);
  entries.skipSpace();
  if (!sound || !entries.rest.empty()) {
    out.resize(start);
    return false;
  }
  out.append("\"").append(lines, '\n');
  return true;
}

/// Of the string or the comment that the text starts with; or else 1.
size_t lengthOfNext(std::string_view text) {
  size_t end = 1;
  if (text.starts_with("//")) {
    end = text.find_first_of("\r\n");
  } else if (text[0] == '"') {
    while (end < text.size() && text[end] != '"')
      end += text[end] == '\\' ? 2 : 1;
    ++end;
  }
  return std::min(end, text.size());
}

} // namespace

std::string withHexLists(std::string_view text) {
  std::string out;
  out.reserve(2 * text.size());
  size_t copied = 0;
  for (size_t at = 0; at < text.size();) {
    if (!text.substr(at).starts_with(kOpening)) {
      at += lengthOfNext(text.substr(at));
      continue;
    }
    size_t first = at + kOpening.size();
    at = std::find_if_not(text.begin() + first, text.end(), isInList) - text.begin();
    out += text.substr(copied, first - copied);
    copied = appendInHex(text.substr(first, at - first), text.substr(at), out) ? at : first;
  }
  out += text.substr(copied);
  return out;
}

} // namespace waiops::importer
