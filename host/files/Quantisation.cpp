#include "host/files/Quantisation.h"

#include "host/files/Json.h"
#include "host/files/Text.h"

#include <boost/json/value.hpp>

#include <algorithm>
#include <cmath>

namespace json = boost::json;

namespace waiops::host {
namespace {

/// Null unless the text is a number, a string or a boolean.
json::value plainValue(std::string_view text) {
  if (text.starts_with('[') || text.starts_with('{'))
    return nullptr;
  Result<json::value> value = parseJson(text);
  return value ? std::move(*value) : nullptr;
}

/// The text of a member's value, or none. As a tree, the object would take thirty times its text.
std::string_view memberOf(std::string_view object, std::string_view key) {
  constexpr size_t kNone = std::string_view::npos;
  auto isKey = [&](std::string_view quoted) {
    return quoted.find('\\') == kNone ? quoted.substr(1, quoted.size() - 2) == key
                                      : plainValue(quoted) == json::string(key);
  };
  std::string_view lastString = R"("")";
  size_t start = kNone;
  int64_t depth = 0;
  for (size_t at = 0; at < object.size(); ++at) {
    char byte = object[at];
    if (byte == '"') {
      size_t opening = at;
      at = closingQuote(object, opening);
      lastString = object.substr(opening, at + 1 - opening);
    } else if (depth == 1 && byte == ':' && isKey(lastString)) {
      start = object.find_first_not_of(" \t\r\n", at + 1);
    } else if (depth == 1 && start != kNone && (byte == ',' || byte == '}')) {
      return object.substr(start, at - start);
    } else {
      depth += (byte == '{' || byte == '[') - (byte == '}' || byte == ']');
    }
  }
  return {};
}

} // namespace

Quantisation::Step Quantisation::quantise(double real, Interval bound) const {
  double steps = std::clamp(std::nearbyint(real / scale), -0x1p65, 0x1p65);
  __int128 exact = static_cast<__int128>(steps) + zero;
  __int128 held = std::clamp<__int128>(exact, bound.lo, bound.hi);
  return {static_cast<int64_t>(held), held != exact};
}

Result<Quantisation::Quantised> Quantisation::quantise(const RealArray &reals,
                                                       Interval bound) const {
  if (std::ranges::any_of(reals.elements, [](double real) { return std::isnan(real); }))
    return Failure{Code::File, "it holds a NaN, which has no quantised value"};
  Quantised result{Array::holding(bound, reals.shape)};
  result.array.visit([&](auto &values) {
    for (size_t index = 0; index < values.size(); ++index) {
      Step step = quantise(reals.elements[index], bound);
      result.clamped += step.clamped;
      values[index] = step.value;
    }
  });
  return result;
}

RealArray Quantisation::dequantise(const Array &array) const {
  RealArray reals{array.shape};
  reals.elements.reserve(array.shape.elements());
  array.visit([&](const auto &values) {
    for (__int128 value : values)
      reals.elements.push_back(static_cast<double>(value - zero) * scale);
  });
  return reals;
}

Result<std::optional<Quantisation>> quantisationOf(std::string_view meta, std::string_view name) {
  std::string_view entry = memberOf(memberOf(meta, "io"), name);
  if (entry.empty())
    return {std::nullopt};
  json::value scale = plainValue(memberOf(entry, "scale"));
  double step = scale.is_number() ? scale.to_number<double>() : 0;
  std::string_view zero = memberOf(entry, "zero");
  Result<int64_t> offset = zero.empty() ? 0 : integerFromJson(plainValue(zero));
  if (!(step > 0) || std::isinf(step) || !offset)
    return Failure{Code::File, "the graph's meta.io entry for " + inQuotes(name) +
                                   " needs a positive \"scale\" and an integer \"zero\""};
  return {Quantisation{step, *offset}};
}

} // namespace waiops::host
