// The operators of a model's own rounding steps, such as QuantizeLinear. Internal.
#pragma once

#include "dialect/import/quantise/Scaled.h"

namespace waiops::importer {

/// The function q ↦ (q · mul + add) / divisor.
struct WholeLine {
  int64_t mul, add, divisor;

  /// Down, or to the nearest with ties to even.
  __int128 rounded(int64_t q, bool down) const;
  /// Whether a rescale can form its numerator, for an operand that reaches `peak`.
  bool fits(double peak) const;
};

/// The nearest to q · ratio + start that a rescale can follow with a multiplier of `bits`.
WholeLine shiftLine(long double ratio, long double start, double peak, int bits);
/// One line for each channel.
int emitLines(GraphBuilder &graph, int tensor, const std::vector<WholeLine> &lines, bool down);

/// What the results of a Round layer can be before its zeros are added.
Interval levelsOf(const Layer &round);
/// The layer's result, from a tensor that lacks only its zeros and its saturation.
Scaled withZeros(GraphBuilder &graph, int tensor, const Layer &round);

} // namespace waiops::importer
