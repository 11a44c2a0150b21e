// TOSA's accuracy rules for one element. Like the specification's pseudocode, they compute in
// double precision. Internal.
#pragma once

#include "conformance/verify/Config.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>

namespace waiops::verify {

inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The results that comply.
struct Allowed {
  /// A closed interval, which starts empty, of results times `sign`. Swapping the ends for a
  /// negative reference would be a branch that real data cannot predict.
  double inner = kInfinity, outer = -kInfinity, sign = 1;
  bool zero = false; ///< Of either sign, even outside the interval.
  bool nan = false;

  double low() const { return sign * (sign < 0 ? outer : inner); }
  double high() const { return sign * (sign < 0 ? inner : outer); }

  bool contains(double result) const {
    return (inner <= result * sign && result * sign <= outer) || (zero && result == 0) ||
           (nan && std::isnan(result));
  }
};

/// tosa_reference_check_fp_bnd. An end past the greatest finite value moves out to infinity, and a
/// result that could be subnormal may be flushed to zero.
inline Allowed allowedAround(double reference, Tolerance error, const FloatFormat &format) {
  if (std::isnan(reference))
    return {.nan = true};
  if (!std::isfinite(error.inward) || !std::isfinite(error.outward))
    return {-kInfinity, kInfinity, 1, true, true};
  auto widened = [&](double end) {
    return std::abs(end) > format.normalMax() ? std::copysign(kInfinity, end) : end;
  };
  double inner = widened(std::abs(reference) - error.inward);
  double outer = widened(std::abs(reference) + error.outward);
  return {inner, outer, std::copysign(1.0, reference), inner < format.normalMin};
}

/// tosa_reference_check_fp. A unit in the last place is that of the reference's binade, and zero,
/// the infinities and a double's own subnormals have none.
inline Tolerance ulpTolerance(double reference, Tolerance ulps, const FloatFormat &format) {
  if (!std::isnormal(reference))
    return {};
  constexpr uint64_t kExponentBits = std::bit_cast<uint64_t>(kInfinity);
  double binade = std::bit_cast<double>(std::bit_cast<uint64_t>(reference) & kExponentBits);
  double unit = std::max(binade, format.normalMin) * format.epsilon;
  return {unit * ulps.inward, unit * ulps.outward};
}

/// REDUCE_PRODUCT: the relative error of one rounding for each factor, compounded.
inline double productGrowth(int64_t factors, const FloatFormat &format) {
  return std::pow(1 + format.epsilon / 2, static_cast<double>(factors)) - 1;
}

inline Tolerance productTolerance(double reference, double growth, const FloatFormat &format) {
  double error = std::max(std::abs(reference), format.normalMin) * growth;
  return {error, error};
}

/// FP_SPECIAL: the result is the same kind of value as the reference, with the same sign unless
/// both are zeros. A NaN bound means that padding can meet an infinity, and give a NaN.
inline bool isSameKind(double reference, double bound, double result, const FloatFormat &format) {
  if (std::isnan(result))
    return std::isnan(reference) || std::isnan(bound);
  if (std::isnan(reference))
    return false;
  if (reference == 0 && result == 0)
    return true;
  if (std::signbit(reference) != std::signbit(result))
    return false;
  return std::isinf(result) ? std::abs(reference) > format.normalMax() : !std::isinf(reference);
}

/// One element of tosa_reference_check_dotproduct.
struct DotProductError {
  enum class Fault { None, NotNan, NotZero, TooFar };
  Fault fault = Fault::None;
  double units = 0; ///< The signed error; 0 where the rule measures none.
  double unit = 0;
};

inline DotProductError dotProductError(double reference, double bound, double result,
                                       double mostUnits, const FloatFormat &format) {
  using enum DotProductError::Fault;
  double rounding = format.epsilon / 2;
  if (std::isnan(reference))
    return {std::isnan(result) ? None : NotNan};
  // Nothing is asked of a sum that could overflow on the way.
  if (std::isnan(bound) || bound * (1 + mostUnits * rounding) >= format.overflow())
    return {};
  if (bound == 0)
    return {reference == 0 && result == 0 ? None : NotZero};
  double unit = std::max(bound * rounding, format.normalMin);
  double units = (result - reference) / unit;
  return {std::abs(units) <= mostUnits ? None : TooFar, units, unit};
}

} // namespace waiops::verify
