#include "conformance/verify/Modes.h"

#include "conformance/verify/Accuracy.h"
#include "runtime/core/Text.h"

#include <array>
#include <cstring>

namespace waiops::verify {
namespace {

using Violation = std::optional<std::string>;

/// Calls `complies(reference, bound, result)` on every element, in order. For the first that fails,
/// `limit` is given the same values and says what was allowed. An absent bound reads as 0.
template <class Number = double, class Complies, class Limit>
Violation scan(const Operands &operands, Complies complies, Limit limit) {
  // Elements are widened a block at a time, so that a rule is compiled once for all the types.
  constexpr size_t kBlock = 512;
  std::array<Number, kBlock> references, results, bounds{};
  const auto &[reference, result, bound] = operands;
  size_t failures = 0;
  std::string first;
  for (size_t start = 0; start < result.count; start += kBlock) {
    size_t count = std::min(kBlock, result.count - start);
    reference.read(start, std::span(references.data(), count));
    result.read(start, std::span(results.data(), count));
    if (bound)
      bound->read(start, std::span(bounds.data(), count));
    for (size_t i = 0; i < count; ++i)
      if (!complies(references[i], bounds[i], results[i]) && failures++ == 0)
        first = joinText("element ", result.spellPosition(start + i), " is ",
                         result.spellElement(start + i), " and the reference is ",
                         reference.spellElement(start + i), "; ",
                         limit(references[i], bounds[i], results[i]));
  }
  if (failures == 0)
    return std::nullopt;
  return joinText(first, "; failing elements: ", failures, " of ", result.count);
}

Violation checkIntegers(const Operands &operands) {
  const Operand &a = operands.reference, &b = operands.result;
  if (a.type == b.type && std::memcmp(a.data, b.data, a.count * a.type->bytes) == 0)
    return std::nullopt;
  return scan<long double>(
      operands, [](auto reference, auto, auto result) { return reference == result; },
      [](auto...) { return "the limit on the error is 0"; });
}

std::string spellLimit(Tolerance error, const Allowed &allowed) {
  if (allowed.nan)
    return "the result must be a NaN";
  std::string text = "the limit on the error is " + spellNumber(error.outward);
  if (error.inward != error.outward)
    text += joinText(" (", spellNumber(error.inward), " toward zero)");
  text += ", which allows " + spellNumber(allowed.low());
  if (allowed.inner != allowed.outer)
    text += " to " + spellNumber(allowed.high());
  return allowed.zero && allowed.inner > 0 ? text + ", and 0" : text;
}

/// For the modes that differ only in `tolerance(reference)`.
template <class Rule> Violation checkDistances(const Operands &operands, Rule tolerance) {
  const FloatFormat format = operands.result.type->format;
  return scan(
      operands,
      [&](double reference, double, double result) {
        return allowedAround(reference, tolerance(reference), format).contains(result);
      },
      [&](double reference, double, double) {
        Tolerance error = tolerance(reference);
        return spellLimit(error, allowedAround(reference, error, format));
      });
}

Violation checkKinds(const Operands &operands) {
  const FloatFormat format = operands.result.type->format;
  return scan(
      operands,
      [&](double reference, double bound, double result) {
        return isSameKind(reference, bound, result, format);
      },
      [&](double reference, double, double) -> std::string {
        if (std::isnan(reference))
          return "the result must be a NaN";
        return joinText("the result must be ", reference == 0 ? "zero, or " : "",
                        std::signbit(reference) ? "negative" : "positive",
                        std::isinf(reference)                       ? " and infinite"
                        : std::abs(reference) <= format.normalMax() ? " and finite"
                                                                    : "");
      });
}

std::string spellLimit(const DotProductError &error, double mostUnits) {
  if (error.fault == DotProductError::Fault::NotNan)
    return "the result must be a NaN";
  if (error.fault == DotProductError::Fault::NotZero)
    return "the bound is 0, so both must be 0";
  return joinText("the error is ", spellNumber(std::abs(error.units)), " units of ",
                  spellNumber(error.unit), ", and the limit is ", spellNumber(mostUnits), " units");
}

Violation checkDotProducts(const Operands &operands, const DotProductLimits &limits) {
  const FloatFormat format = operands.result.type->format;
  auto measure = [&](double reference, double bound, double result) {
    return dotProductError(reference, bound, result, limits.absolute, format);
  };
  double sum = 0, sumOfSquares = 0, worstUnits = 0;
  size_t next = 0, worst = 0;
  auto accumulate = [&](auto... values) {
    DotProductError error = measure(values...);
    sum += error.units;
    sumOfSquares += error.units * error.units;
    if (std::abs(error.units) > worstUnits) {
      worstUnits = std::abs(error.units);
      worst = next;
    }
    ++next;
    return error.fault == DotProductError::Fault::None;
  };
  if (Violation violation = scan(operands, accumulate, [&](auto... values) {
        return spellLimit(measure(values...), limits.absolute);
      }))
    return violation;

  auto exceeded = [&](std::string_view what, double found, double limit) {
    return joinText(what, spellNumber(found), ", and the limit is ", spellNumber(limit),
                    "; the worst element, ", operands.result.spellPosition(worst), ", is ",
                    operands.result.spellElement(worst), " and the reference is ",
                    operands.reference.spellElement(worst));
  };
  auto count = static_cast<double>(operands.result.count);
  // The data of the other test sets is biased by design.
  if (double most = std::sqrt(10 * limits.variance * count);
      limits.testSet >= 3 && std::abs(sum) > most)
    return exceeded("the bias is too great: the errors, in units, sum to ", sum, most);
  if (double most = limits.variance * count; sumOfSquares > most)
    return exceeded("the variance is too great: the squares of the errors, in units, sum to ",
                    sumOfSquares, most);
  return std::nullopt;
}

Violation checkProducts(const Operands &operands, int64_t factors) {
  const FloatFormat format = operands.result.type->format;
  // One factor has the tightest limit, so what passes it complies whatever the true number.
  double growth = productGrowth(std::max<int64_t>(factors, 1), format);
  Violation violation =
      checkDistances(operands, [&](double at) { return productTolerance(at, growth, format); });
  if (violation && factors == 0)
    *violation += "; the limit is that of one factor, as the config has no reduce_product_info";
  return violation;
}

} // namespace

Violation findViolation(const Operands &operands, const Requirement &wanted) {
  if (!operands.result.type->isFloat())
    return checkIntegers(operands);
  if (wanted.mode == Mode::DotProduct)
    return checkDotProducts(operands, wanted.dotProduct);
  if (wanted.mode == Mode::FpSpecial)
    return checkKinds(operands);
  if (wanted.mode == Mode::ReduceProduct)
    return checkProducts(operands, wanted.factors);
  const FloatFormat format = operands.result.type->format;
  return checkDistances(operands, [&](double at) { return ulpTolerance(at, wanted.ulps, format); });
}

} // namespace waiops::verify
