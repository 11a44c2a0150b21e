#include "host/files/Quantisation.h"

#include "host/files/Json.h"
#include "host/files/Text.h"

#include <boost/json/value.hpp>

#include <algorithm>
#include <cmath>

namespace json = boost::json;

namespace waiops::host {
namespace {

const json::value *memberOf(const json::value *value, std::string_view key) {
  return value && value->is_object() ? value->get_object().if_contains(key) : nullptr;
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
  if (meta.empty())
    return {std::nullopt};
  WAIOPS_ASSIGN(json::value document, parseJson(meta));
  const json::value *entry = memberOf(memberOf(&document, "io"), name);
  if (!entry)
    return {std::nullopt};
  const json::value *scale = memberOf(entry, "scale"), *zero = memberOf(entry, "zero");
  double step = scale && scale->is_number() ? scale->to_number<double>() : 0;
  Result<int64_t> offset = zero ? integerFromJson(*zero) : 0;
  if (!(step > 0) || std::isinf(step) || !offset)
    return Failure{Code::File, "the graph's meta.io entry for " + inQuotes(name) +
                                   " needs a positive \"scale\" and an integer \"zero\""};
  return {Quantisation{step, *offset}};
}

} // namespace waiops::host
