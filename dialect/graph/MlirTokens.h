// Cuts MLIR text into tokens, for what looks at it ahead of MLIR's parser. Internal to
// dialect/graph.
#pragma once

#include <llvm/ADT/StringExtras.h>

#include <algorithm>
#include <string_view>
#include <utility>

namespace waiops::tokens {

inline bool isOneOf(char byte, std::string_view set) {
  return std::ranges::any_of(set, [&](char member) { return member == byte; });
}
inline bool isInWord(char byte) { return llvm::isAlnum(byte) || isOneOf(byte, "_$."); }
inline bool opens(std::string_view token) { return isOneOf(token[0], "([{<"); }
inline bool closes(std::string_view token) { return isOneOf(token[0], ")]}>"); }

/// The length of the token that starts `text`.
inline size_t tokenLength(std::string_view text) {
  size_t end = 1;
  auto skip = [&](auto belongs) {
    while (end < text.size() && belongs(text[end]))
      ++end;
    return end;
  };
  if (text[0] == '"') {
    while (end < text.size() && text[end] != '"')
      end += text[end] == '\\' ? 2 : 1;
    return end + 1;
  }
  if (isInWord(text[0]) || text[0] == '@')
    return skip(isInWord);
  if (!isOneOf(text[0], "%#!^"))
    return text.starts_with("->") ? 2 : 1;
  if (text.size() > 1 && llvm::isDigit(text[1]))
    return skip(llvm::isDigit);
  return skip([](char byte) { return isInWord(byte) || byte == '-'; });
}

/// Takes a string, a word with its sigil, an arrow or one byte; nothing at the end of the text.
inline std::string_view takeToken(std::string_view &text) {
  while (!text.empty() && (llvm::isSpace(text[0]) || text[0] == 0 || text.starts_with("//")))
    text.remove_prefix(text[0] == '/' ? std::min(text.size(), text.find_first_of("\r\n")) : 1);
  std::string_view token = text.substr(0, text.empty() ? 0 : tokenLength(text));
  text.remove_prefix(token.size());
  return token;
}

/// A place in a text. A method that gives a bool takes what it is named for, if that is there.
class Cursor {
public:
  explicit Cursor(std::string_view text) : rest(text), token(takeToken(rest)) {}

  /// Empty at the end of the text.
  std::string_view peek() const { return token; }
  std::string_view take() { return std::exchange(token, takeToken(rest)); }

  /// Takes as many of them as match.
  template <class... Words> bool words(Words... expected) {
    return (... && (token == expected && !take().empty()));
  }
  bool string() { return token.starts_with('"') && !take().empty(); }

  /// In decimal.
  bool integer(int64_t &value) {
    uint64_t sign = words("-") ? 1 : 0, magnitude = 0;
    if (llvm::StringRef(token).getAsInteger(10, magnitude) || magnitude > INT64_MAX + sign)
      return false;
    value = int64_t(sign != 0 ? 0 - magnitude : magnitude);
    return !take().empty();
  }

  /// One or more, with commas between them.
  bool list(auto element) {
    do {
      if (!element())
        return false;
    } while (words(","));
    return true;
  }

  /// A bracket, and all up to its partner.
  bool group() {
    int64_t depth = 0;
    while (!token.empty() && (depth > 0 || opens(token))) {
      depth += opens(token) ? 1 : closes(token) ? -1 : 0;
      if (take(); depth == 0)
        return true;
    }
    return false;
  }

private:
  std::string_view rest, token;
};

} // namespace waiops::tokens
