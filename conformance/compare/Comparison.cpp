#include "conformance/compare/Comparison.h"

#include "conformance/Play.h"

#include <cfloat>
#include <cmath>
#include <cstdio>

namespace waiops::compare {
namespace {

using namespace host;
using conformance::spell;

static_assert(LDBL_MANT_DIG >= 64, "a long double must hold every int64_t");

long double valueAt(const Elements &elements, int64_t index) {
  if (const auto *reals = std::get_if<RealArray>(&elements))
    return reals->elements[index];
  return std::get<Array>(elements).visit(
      [&](const auto &values) { return static_cast<long double>(values[index]); });
}

std::string spellLike(const Elements &elements, long double value) {
  bool whole = std::holds_alternative<Array>(elements) ||
               (value == std::trunc(value) && std::abs(value) < 0x1p63);
  char text[40];
  std::snprintf(text, sizeof text, whole ? "%.0Lf" : "%.9Lg", value);
  return text;
}

std::string spellAt(const Elements &elements, int64_t index) {
  return spellLike(elements, valueAt(elements, index));
}

} // namespace

Shape shapeOf(const Elements &elements) {
  return std::visit([](const auto &array) { return array.shape; }, elements);
}

std::string textOf(const std::string &name, const Elements &elements) {
  Shape shape = shapeOf(elements);
  size_t width = 0;
  for (int64_t index = 0; index < shape.elements(); ++index)
    width = std::max(width, spellAt(elements, index).size());
  std::string text = printable(name) + " " + spell(shape) + "\n";
  for (int64_t index = 0; index < shape.elements(); ++index) {
    if (int64_t plane = shape.height * shape.width; index % plane == 0)
      text += joinText("channel ", index / plane, "\n");
    std::string number = spellAt(elements, index);
    text.append(1 + width - number.size(), ' ').append(number);
    if ((index + 1) % shape.width == 0)
      text += '\n';
  }
  return text;
}

Comparison::Comparison(Elements wanted, Elements got, Tolerance tolerance)
    : expected(std::move(wanted)), actual(std::move(got)), errors(shapeOf(expected).elements()) {
  long double tolerated = 0;
  for (int64_t index = 0; index < std::ssize(errors); ++index) {
    long double want = valueAt(expected, index), have = valueAt(actual, index);
    if (have == want || (tolerance.float32 && static_cast<float>(have) == want))
      continue;
    long double error = std::isfinite(want) ? std::abs(have - want) : INFINITY;
    if (std::isfinite(want) &&
        (error <= tolerance.absolute || error <= tolerance.relative * std::abs(want))) {
      tolerated = std::max(tolerated, error);
      continue;
    }
    errors[index] = static_cast<float>(std::clamp<long double>(error, FLT_MIN, FLT_MAX));
    if (count++ == 0)
      first = index;
    if (error > greatestError)
      std::tie(worst, greatestError) = std::pair(index, error);
  }
  if (count == 0)
    greatestError = tolerated;
}

std::string Comparison::describe() const {
  if (count == 0)
    return "the greatest error is " + spellLike(expected, greatestError);
  auto element = [&](int64_t index) {
    return joinText(conformance::spellPosition(shapeOf(expected), index), ": got ",
                    spellAt(actual, index), ", expected ", spellAt(expected, index));
  };
  return joinText(count, " of ", errors.size(), " differ; first at ", element(first), "; worst at ",
                  element(worst), ", off by ", spellLike(expected, greatestError));
}

} // namespace waiops::compare
