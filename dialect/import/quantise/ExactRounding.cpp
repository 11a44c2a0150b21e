// A model's own rounding steps, such as QuantizeLinear, in exact arithmetic.
#include "dialect/import/quantise/Scaled.h"

#include <cmath>

namespace waiops::importer {
namespace {

using Wide = __int128;

/// The function q ↦ (q · mul + add) / divisor.
struct Line {
  Wide mul, add, divisor;

  Wide rounded(int64_t q, bool down) const {
    Wide n = q * mul + add, whole = n / divisor - (n % divisor < 0), rest = n - whole * divisor;
    return whole + (!down && (2 * rest > divisor || (2 * rest == divisor && (whole & 1))));
  }
  double magnitude(double peak) const {
    return std::max(std::abs(double(mul)) * peak + std::abs(double(add)), double(divisor));
  }
};

/// Every double is a fraction whose denominator is a power of two.
Line exactLine(double scale, double offset, double step, double peak) {
  double unit =
      std::max(std::min({lowestBit(scale), lowestBit(offset), lowestBit(step)}),
               std::ldexp(1, std::ilogb(std::abs(scale) * peak + std::abs(offset) + step) - 120));
  return {Wide(scale / unit), Wide(offset / unit), std::max<Wide>(1, Wide(step / unit))};
}

/// The nearest line that a rescale can follow with a multiplier of `bits`.
Line shiftLine(const Line &exact, double peak, int bits) {
  long double ratio = static_cast<long double>(exact.mul) / exact.divisor;
  long double start = static_cast<long double>(exact.add) / exact.divisor;
  long double room = std::min((std::ldexp(1.0L, bits) - 1) / std::abs(ratio),
                              0x1p62L / (std::abs(ratio) * peak + std::abs(start)));
  int shift = int(std::clamp(std::floor(std::log2(room)), 0.0L, 62.0L));
  auto scaled = [&](long double value) {
    return Wide(std::rint(std::clamp(std::ldexp(value, shift), -0x1p62L, 0x1p62L)));
  };
  Line line{scaled(ratio), scaled(start), Wide(1) << shift};
  while (line.divisor > 1 && line.mul % 2 == 0 && line.add % 2 == 0)
    line = {line.mul / 2, line.add / 2, line.divisor / 2};
  return line;
}

/// Both lines are monotonic, so they agree everywhere if they agree around each change of level.
bool agree(const Line &exact, const Line &other, Interval bound, Interval levels, bool down) {
  if (exact.mul == 0)
    return exact.rounded(0, down) == other.rounded(0, down);
  for (int64_t level = levels.lo + 1; level <= levels.hi; ++level) {
    long double edge = (level - (down ? 0 : 0.5L)) * exact.divisor - exact.add;
    int64_t near = nearestInteger(double(edge / exact.mul));
    for (int64_t q : {near - 1, near, near + 1}) {
      int64_t held = std::clamp(q, bound.lo, bound.hi);
      if (std::clamp<Wide>(exact.rounded(held, down), levels.lo, levels.hi) !=
          std::clamp<Wide>(other.rounded(held, down), levels.lo, levels.hi))
        return false;
    }
  }
  return true;
}

int emit(GraphBuilder &graph, int tensor, const std::vector<Line> &lines, bool down) {
  Integers mul, add, shift, divisors;
  bool shifts = true, identity = true;
  for (const Line &line : lines) {
    mul.push_back(int64_t(line.mul));
    add.push_back(int64_t(line.add));
    divisors.push_back(int64_t(line.divisor));
    shift.push_back(std::ilogb(double(line.divisor)));
    shifts &= (line.divisor & (line.divisor - 1)) == 0;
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

} // namespace

Scaled Scaler::roundExactly(Scaled x, const Layer &round) {
  if (x.clipped() && !allEqual(round.scale))
    x = unclipped(x);
  // Rounding never falls, so a pending clip can wait until after it.
  auto level = [&](double end) {
    return nearestInteger(round.lower ? std::floor(end / round.scale[0]) : end / round.scale[0]);
  };
  Interval clip{level(x.lo), level(x.hi)}, type{nearestInteger(round.lo), nearestInteger(round.hi)};
  auto [leastZero, greatestZero] = std::minmax_element(round.offset.begin(), round.offset.end());
  Interval levels{type.lo - int64_t(*greatestZero), type.hi - int64_t(*leastZero)};

  double peak = std::max(1.0, graph.peak(x.tensor));
  std::vector<Line> exact, shifted;
  bool checkable = x.exact && round.hi - round.lo <= 65535, agreed = true, divisible = true;
  for (int64_t c = 0; c < x.channels(); ++c) {
    exact.push_back(exactLine(x.scale[c], x.offset[c], forChannel(round.scale, c), peak));
    divisible &= exact[c].magnitude(peak) < 0x1p62;
    // Multipliers of 31 bits keep a graph within acc32, and nearly always do.
    Line line = shiftLine(exact[c], peak, 31);
    auto agrees = [&](const Line &candidate) {
      return !checkable ||
             agree(exact[c], candidate, graph.bound(x.tensor, c), levels, round.lower);
    };
    if (!agrees(line)) {
      Line other{line.mul + (double(line.mul) / double(line.divisor) <
                                     double(exact[c].mul) / double(exact[c].divisor)
                                 ? 1
                                 : -1),
                 line.add, line.divisor};
      line = agrees(other) ? other : shiftLine(exact[c], peak, 62);
      agreed &= agrees(line);
    }
    shifted.push_back(line);
  }
  int tensor = emit(graph, x.tensor, !agreed && divisible ? exact : shifted, round.lower);

  Scaled y{tensor, Reals(x.channels(), 1), Reals(x.channels(), round.offset[0])};
  y.exact = true;
  if (allEqual(round.offset))
    return y.in(graph.clamp(tensor, {std::clamp(clip.lo, levels.lo, levels.hi),
                                     std::clamp(clip.hi, levels.lo, levels.hi)}));
  y.offset = Reals(x.channels());
  Integers zeros(round.offset.begin(), round.offset.end());
  return y.in(
      graph.clamp(graph.add("rescale", {graph.clamp(tensor, clip)}, {{"add", zeros}}), type));
}

} // namespace waiops::importer
