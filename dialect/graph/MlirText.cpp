#include "dialect/graph/MlirText.h"

#include "dialect/check/Refusal.h"
#include "dialect/ops/Limits.h"

#include <cctype>
#include <map>

namespace waiops {
namespace {

constexpr std::string_view kDigits = "0123456789";
constexpr size_t kLongestNumber = 64, kMostBorrowedBytes = 4096;
/// The parser holds some fifty bytes for each. Longer lists are written in hex, as MLIR prints
/// them.
constexpr int64_t kMostListedEntries = 1 << 20;

bool isOneOf(char byte, std::string_view set) { return set.find(byte) != std::string_view::npos; }
bool isInWord(char byte) { return std::isalnum(uint8_t(byte)) || isOneOf(byte, "_$."); }

/// Takes a string, a word with its sigil, an arrow or one byte; nothing at the end of the text.
std::string_view takeToken(std::string_view &text) {
  while (!text.empty() && (std::isspace(uint8_t(text[0])) || text.starts_with("//")))
    text.remove_prefix(text[0] == '/' ? std::min(text.size(), text.find_first_of("\r\n")) : 1);
  size_t end = text.starts_with("->") ? 2 : 1;
  if (text.starts_with('"')) {
    while (end < text.size() && text[end] != '"')
      end += text[end] == '\\' ? 2 : 1;
    ++end;
  } else if (!text.empty() && (isInWord(text[0]) || isOneOf(text[0], "%#!^@"))) {
    while (end < text.size() && isInWord(text[end]))
      ++end;
  }
  std::string_view token = text.substr(0, end);
  text.remove_prefix(token.size());
  return token;
}

/// Parts of MLIR's grammar that no graph needs, and whose cost the size of the text does not bound.
bool isUnbounded(std::string_view token) {
  size_t stem = token.find_last_not_of(kDigits), digits = token.size() - stem - 1;
  if (token[0] == '#')
    return stem == 0 && digits > 1; // the number of a result
  if (!isInWord(token[0]))
    return false;
  bool isWideInteger = digits > 2 && stem < token.size() && token[stem] == 'i' &&
                       (stem == 0 || isOneOf(token[stem - 1], "sux"));
  return isWideInteger || (isOneOf(token[0], kDigits) && token.size() > kLongestNumber) ||
         token == "affine_map" || token == "affine_set" || token == "sparse";
}

bool isAlias(std::string_view token) {
  return token.size() > 1 && isOneOf(token[0], "#!") && !isOneOf(token[1], kDigits) &&
         token.find('.') == std::string_view::npos;
}

class Scanner {
public:
  Status take(std::string_view token, std::string_view next) {
    if (isUnbounded(token))
      return loadRefusal(Code::Malformed, 1, quoteText(token), " has no place in a graph");
    WAIOPS_TRY(followBrackets(token));
    std::string_view name = token[0] == '"' ? token.substr(1, token.size() - 2) : token;
    if (depth == 0 && (name == "module" || name == "builtin.module" || name == "waiops.graph"))
      defining = nullptr;
    // The graph and its output are operations too.
    if (name.starts_with("waiops.") && next != "=" && ++operations > ops::kMaxParts + 2)
      return loadRefusal(Code::TooLarge, 5, "the graph has more than ", ops::kMaxParts,
                         " operators, which is the most allowed");
    return followAliases(token, next);
  }

private:
  /// Aliases within aliases could double in size with each level.
  Status followAliases(std::string_view token, std::string_view next) {
    if (isAlias(token) && depth == 0 && next == "=") {
      defining = &expandedBytes[token];
      borrowedBytes = 0;
    } else if (defining) {
      size_t borrowed = isAlias(token) ? expandedBytes[token] : 0;
      *defining += token.size() + borrowed;
      borrowedBytes += borrowed;
      if (borrowedBytes > kMostBorrowedBytes)
        return loadRefusal(Code::Malformed, 1, "the alias ", quoteText(token),
                           " is used in the definition of another, which grows past ",
                           kMostBorrowedBytes, " bytes");
    }
    return ok();
  }

  Status followBrackets(std::string_view token) {
    if (isOneOf(token[0], "([{<") && ++depth > ops::kMaxNesting)
      return loadRefusal(Code::TooLarge, 1, "the MLIR nests more than ", ops::kMaxNesting,
                         " levels deep, which is the most allowed");
    if (isOneOf(token[0], ")]}>") && depth > 0)
      --depth;
    if (token == "dense")
      listed = 1;
    else if (token == ">" || token == "=")
      listed = 0;
    else if (token == "," && listed > 0)
      ++listed;
    if (listed > kMostListedEntries)
      return loadRefusal(Code::TooLarge, 1, "a dense list has more than ", kMostListedEntries,
                         " entries; write it in hex, or as a resource");
    return ok();
  }

  int64_t depth = 0, operations = 0;
  int64_t listed = 0;                               ///< Entries so far, inside `dense<>`.
  std::map<std::string_view, size_t> expandedBytes; ///< Of each alias.
  size_t *defining = nullptr;                       ///< Among those.
  size_t borrowedBytes = 0;                         ///< By that definition, from others.
};

} // namespace

Status checkMlirText(std::string_view text) {
  if (text.starts_with("ML\xefR"))
    return loadRefusal(Code::Malformed, 1, "it is MLIR bytecode, and must be text");
  Scanner scanner;
  for (std::string_view token = takeToken(text), next; !token.empty(); token = next) {
    next = takeToken(text);
    WAIOPS_TRY(scanner.take(token, next));
  }
  return ok();
}

} // namespace waiops
