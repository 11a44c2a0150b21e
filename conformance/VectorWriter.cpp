#include "conformance/Vector.h"

#include "host/files/Json.h"
#include "host/files/JsonTensor.h"

#include <boost/json/serialize.hpp>

namespace waiops::conformance {
namespace {

std::string quote(std::string_view text) {
  return boost::json::serialize(boost::json::string_view(printable(text)));
}

/// JSON without the white space between its tokens.
std::string compact(std::string_view json) {
  std::string text;
  bool inString = false, escaped = false;
  for (char letter : json) {
    if (inString || std::string_view(" \t\r\n").find(letter) == std::string_view::npos)
      text += letter;
    inString ^= letter == '"' && !escaped;
    escaped = letter == '\\' && !escaped;
  }
  return text;
}

template <class List, class Spell> std::string listOf(const List &list, Spell spell) {
  std::string text = "[";
  for (const auto &item : list)
    text.append(text.size() > 1 ? "," : "").append(spell(item));
  return text + "]";
}

std::string spellInteger(int64_t value) { return boost::json::serialize(integerToJson(value)); }
std::string spellTensor(const Tensor &tensor) {
  std::string text;
  (void)writeJsonTensor(Array::of(tensor), appendingTo(text)); // A string takes everything.
  return compact(text);
}

std::string spellResult(const Result<std::vector<Tensor>> &result) {
  if (result)
    return R"({"outputs":)" + listOf(*result, spellTensor) + "}";
  const Failure &refusal = result.failure();
  return joinText(R"({"refuse":)", quote(nameOf(refusal.code)),
                  refusal.site.empty() ? "" : R"(,"site":)" + quote(refusal.site), "}");
}

std::string spellDecode(const Decode &decode) {
  return joinText(R"({"inputs":)", listOf(decode.inputs, spellTensor), R"(,"scalars":)",
                  listOf(decode.scalars, spellInteger), R"(,"expect":)",
                  spellResult(decode.expected),
                  decode.observed ? R"(,"observed":)" + spellResult(*decode.observed) : "", "}");
}

} // namespace

std::string Vector::toLine() const {
  assert(!refusal && !bounds);
  std::string line =
      joinText(R"({"id":)", quote(id), R"(,"graph":)", compact(graph), R"(,"load":"ok")");
  if (profile)
    line += R"(,"profile":)" + quote(nameOf(*profile));
  if (!runners.empty())
    line += R"(,"runners":)" + listOf(runners, quote);
  return line + R"(,"decodes":)" + listOf(decodes, spellDecode) + "}\n";
}

} // namespace waiops::conformance
