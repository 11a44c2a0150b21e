#include "dialect/import/quantise/Rounding.h"

#include <bit>
#include <cmath>

namespace waiops::importer {

__int128 WholeLine::rounded(int64_t q, bool down) const {
  __int128 n = __int128(q) * mul + add, whole = n / divisor;
  whole -= whole * divisor > n;
  __int128 rest = n - whole * divisor;
  return whole + (!down && (2 * rest > divisor || (2 * rest == divisor && (whole & 1))));
}

bool WholeLine::fits(double peak) const {
  return std::abs(double(mul)) * peak + std::abs(double(add)) < 0x1.8p62;
}

WholeLine shiftLine(long double ratio, long double start, double peak, int bits) {
  long double room = std::min((std::ldexp(1.0L, bits) - 1) / std::abs(ratio),
                              0x1p62L / (std::abs(ratio) * peak + std::abs(start)));
  int shift = room >= 1 ? int(std::min(std::floor(std::log2(room)), 62.0L)) : 0;
  auto scaled = [&](long double value) {
    return std::isnan(value)
               ? 0
               : int64_t(std::rint(std::clamp(std::ldexp(value, shift), -0x1p62L, 0x1p62L)));
  };
  WholeLine line{scaled(ratio), scaled(start), int64_t{1} << shift};
  while (line.divisor > 1 && line.mul % 2 == 0 && line.add % 2 == 0)
    line = {line.mul / 2, line.add / 2, line.divisor / 2};
  return line;
}

int emitLines(GraphBuilder &graph, int tensor, const std::vector<WholeLine> &lines, bool down) {
  Integers mul, add, shift, divisors;
  bool shifts = true, identity = true;
  for (const WholeLine &line : lines) {
    mul.push_back(line.mul);
    add.push_back(line.add);
    divisors.push_back(line.divisor);
    shift.push_back(std::countr_zero(uint64_t(line.divisor)));
    shifts &= std::has_single_bit(uint64_t(line.divisor));
    identity &= line.mul == 1 && line.add == 0 && line.divisor == 1;
  }
  FieldValue round("round", down ? "floor" : "half_even");
  if (identity)
    return tensor;
  if (shifts)
    return graph.add("rescale", {tensor}, {{"mul", mul}, {"add", add}, {"shift", shift}, round});
  int scaled = graph.add("rescale", {tensor}, {{"mul", mul}, {"add", add}});
  return graph.add("div", {scaled, graph.splat(divisors, scaled)}, {round});
}

Interval levelsOf(const Layer &round) {
  auto [leastZero, greatestZero] = std::ranges::minmax(round.offset);
  return {nearestInteger(round.lo - greatestZero), nearestInteger(round.hi - leastZero)};
}

Scaled withZeros(GraphBuilder &graph, int tensor, const Layer &round) {
  int64_t channels = round.shape.channels;
  Scaled y{tensor, Reals(channels, 1), Reals(channels, round.offset[0])};
  y.exact = true;
  if (allEqual(round.offset))
    return y.in(graph.clamp(tensor, levelsOf(round)));
  y.offset = Reals(channels);
  Integers zeros(round.offset.begin(), round.offset.end());
  return y.in(graph.clamp(graph.add("rescale", {tensor}, {{"add", zeros}}),
                          {nearestInteger(round.lo), nearestInteger(round.hi)}));
}

Scaled Scaler::rounded(Scaled x, const Layer &round) {
  if (x.clipped() && !allEqual(round.scale))
    x = unclipped(x);
  double peak = std::max(1.0, graph.peak(x.tensor));
  std::vector<WholeLine> lines;
  for (int64_t c = 0; c < x.channels(); ++c) {
    long double step = forChannel(round.scale, c);
    lines.push_back(shiftLine(x.scale[c] / step, x.offset[c] / step, peak, 31));
  }
  // Rounding never falls, so a pending clip can wait until after it.
  Interval levels = levelsOf(round);
  auto level = [&](double end) {
    double steps = end / round.scale[0];
    return std::clamp(nearestInteger(round.lower ? std::floor(steps) : steps), levels.lo,
                      levels.hi);
  };
  int tensor = emitLines(graph, x.tensor, lines, round.lower);
  return withZeros(graph, graph.clamp(tensor, {level(x.lo), level(x.hi)}), round);
}

} // namespace waiops::importer
