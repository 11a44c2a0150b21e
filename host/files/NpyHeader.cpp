#include "host/files/NpyHeader.h"

#include <algorithm>
#include <charconv>

namespace waiops::host {
namespace {

Failure bad(std::string message) { return {Code::File, std::move(message)}; }

class HeaderParser {
public:
  explicit HeaderParser(std::string_view text) : rest(text) {}

  Result<NpyHeader> parse() {
    Failure damaged = bad("its .npy header is damaged");
    std::optional<std::string> descr;
    std::optional<bool> fortranOrder;
    std::optional<std::vector<int64_t>> sizes;
    if (!eat("{"))
      return damaged;
    while (!eat("}")) {
      std::optional<std::string> key = string();
      if (!key || !eat(":"))
        return damaged;
      if (*key == "descr" && eat("["))
        return bad("it holds a structured array; a tensor is an array of numbers");
      if (*key == "descr")
        descr = string();
      else if (*key == "fortran_order")
        fortranOrder = boolean();
      else if (*key == "shape")
        sizes = tuple();
      else
        return damaged;
      eat(",");
    }
    if (!descr || !fortranOrder || !sizes)
      return damaged;
    return NpyHeader{*descr, *fortranOrder, *sizes};
  }

private:
  void skipSpace() { rest.remove_prefix(std::min(rest.size(), rest.find_first_not_of(" \t\r\n"))); }

  bool eat(std::string_view token) {
    skipSpace();
    if (!rest.starts_with(token))
      return false;
    rest.remove_prefix(token.size());
    return true;
  }

  std::optional<std::string> string() {
    for (std::string_view quote : {"'", "\""})
      if (eat(quote)) {
        std::string text(rest.substr(0, rest.find(quote)));
        rest.remove_prefix(text.size());
        return eat(quote) ? std::optional(text) : std::nullopt;
      }
    return std::nullopt;
  }

  std::optional<bool> boolean() {
    if (eat("True"))
      return true;
    return eat("False") ? std::optional(false) : std::nullopt;
  }

  std::optional<std::vector<int64_t>> tuple() {
    if (!eat("("))
      return std::nullopt;
    std::vector<int64_t> sizes;
    while (!eat(")")) {
      int64_t size = 0;
      auto [end, error] = std::from_chars(rest.data(), rest.data() + rest.size(), size);
      if (error != std::errc() || size < 0 || sizes.size() > 64)
        return std::nullopt;
      rest.remove_prefix(end - rest.data());
      sizes.push_back(size);
      eat("L"); // Python 2's long integers
      eat(",");
    }
    return sizes;
  }

  std::string_view rest;
};

} // namespace

Result<NpyHeader> parseNpyHeader(std::string_view text) { return HeaderParser(text).parse(); }

} // namespace waiops::host
