#include "dialect/import/quantise/Scaled.h"

#include <bit>
#include <cmath>

namespace waiops::importer {
namespace {

/// Whether a quotient of doubles would be whole in exact arithmetic.
bool nearlyWhole(double value) {
  return std::abs(value) < 0x1p40 &&
         std::abs(value - std::rint(value)) <= 0x1p-48 * std::abs(value);
}

/// The levels that a pending clip leaves, if one clamp can stand for it in all channels.
std::optional<Interval> levelsLeft(const Scaled &x, const Grid &grid) {
  std::vector<Interval> ranges;
  for (int64_t c = 0; c < x.channels(); ++c) {
    auto level = [&](double end) {
      return std::clamp(nearestInteger(end / forChannel(grid.scale, c) + forChannel(grid.zero, c)),
                        grid.levels.lo, grid.levels.hi);
    };
    ranges.push_back({std::min(level(x.lo), level(x.hi)), std::max(level(x.lo), level(x.hi))});
  }
  return allEqual(ranges) ? std::optional(ranges[0]) : std::nullopt;
}

} // namespace

int64_t nearestInteger(double value) {
  return std::isnan(value) ? 0 : std::llrint(std::clamp(value, -0x1p62, 0x1p62));
}

double lowestBit(double value) {
  if (value == 0)
    return kInfinity;
  int exponent = 0;
  auto mantissa = uint64_t(std::ldexp(std::frexp(std::abs(value), &exponent), 53));
  return std::ldexp(1, exponent - 53 + std::countr_zero(mantissa));
}

Scaled Scaled::in(int other) const {
  Scaled moved = *this;
  moved.tensor = other;
  return moved;
}

Spread Scaler::spreadOf(const Scaled &x) const {
  Spread spread;
  for (int64_t c = 0; c < x.channels(); ++c) {
    Interval bound = graph.bound(x.tensor, c);
    auto real = [&](int64_t q) {
      return std::clamp(double(q) * x.scale[c] + x.offset[c], x.lo, x.hi);
    };
    spread.lo.push_back(std::min(real(bound.lo), real(bound.hi)));
    spread.hi.push_back(std::max(real(bound.lo), real(bound.hi)));
  }
  return spread;
}

bool Scaler::fits(const Scaled &x, int64_t steps) const {
  Interval bound = hull(graph.bound(x.tensor), {});
  return double(bound.hi) - double(bound.lo) <= double(steps);
}

Scaled Scaler::toGrid(Scaled x, const Grid &grid, int multiplierBits) {
  int64_t channels = x.channels();
  std::optional<Interval> levels = levelsLeft(x, grid);
  if (!levels && x.clipped())
    return toGrid(unclipped(x), grid, multiplierBits);

  Scaled y{x.tensor, {}, Reals(channels), -kInfinity, kInfinity, x.exact && !x.clipped()};
  Integers mul, add, shift;
  double peak = std::max(1.0, graph.peak(x.tensor));
  for (int64_t c = 0; c < channels; ++c) {
    y.scale.push_back(forChannel(grid.scale, c));
    y.offset[c] -= forChannel(grid.zero, c) * y.scale[c];
    double ratio = x.scale[c] / y.scale[c], start = (x.offset[c] - y.offset[c]) / y.scale[c];
    int bits = 0;
    if (!nearlyWhole(ratio) || !nearlyWhole(start)) {
      // As many as the multiplier and the 64-bit product have room for.
      double room = std::min((std::ldexp(1, multiplierBits) - 1) / std::abs(ratio),
                             0x1p61 / (std::abs(ratio) * peak + std::abs(start)));
      bits = room >= 1 ? int(std::min(std::floor(std::log2(room)), 62.0)) : 0;
      y.exact = false;
    }
    mul.push_back(nearestInteger(std::ldexp(ratio, bits)));
    add.push_back(nearestInteger(std::ldexp(start, bits)));
    shift.push_back(bits);
  }
  std::vector<FieldValue> fields;
  for (const auto &[field, absent] :
       {std::pair{FieldValue("mul", mul), 1}, {{"add", add}, 0}, {{"shift", shift}, 0}})
    if (field.values != Integers(channels, absent))
      fields.push_back(field);
  if (!fields.empty())
    y.tensor = graph.add("rescale", {x.tensor}, fields);
  return y.in(graph.clamp(y.tensor, levels.value_or(grid.levels)));
}

Scaled Scaler::unclipped(const Scaled &x) {
  if (!x.clipped())
    return x;
  Scaled bare = x;
  bare.lo = -kInfinity;
  bare.hi = kInfinity;
  auto onLevel = [&](double end) {
    return std::isinf(end) || (bare.centred() && end == 0) ||
           (bare.uniform() && nearlyWhole((end - bare.offset[0]) / bare.scale[0]));
  };
  auto clampable = [&] { return bare.rising() && onLevel(x.lo) && onLevel(x.hi); };
  if (!clampable())
    bare = simplified(bare);
  auto level = [&](double end) { return nearestInteger((end - bare.offset[0]) / bare.scale[0]); };
  if (clampable())
    return bare.in(graph.clamp(bare.tensor, {level(x.lo), level(x.hi)}));
  Spread spread = spreadOf(x);
  // Bounds lie far outside real data, and 64-bit sums' the furthest.
  int bits = graph.peak(x.tensor) > 0x1p31 && (std::isinf(x.lo) || std::isinf(x.hi)) ? 40 : 30;
  return toGrid(x, symmetricGrid(spread, 1, bits, true), 24);
}

Scaled Scaler::simplified(Scaled x) {
  Scaled bare = unclipped(x);
  Grid grid{{}, {-(int64_t{1} << 62), int64_t{1} << 62}};
  for (int64_t c = 0; c < bare.channels(); ++c) {
    double step = bare.scale[c] != 0 ? std::abs(bare.scale[c]) : std::abs(bare.offset[c]);
    grid.scale.push_back(step != 0 ? step : 1);
    if (!nearlyWhole(bare.offset[c] / grid.scale[c]))
      return x;
  }
  return toGrid(bare, grid);
}

Scaled Scaler::refined(Scaled x, int bits) {
  int spare = bits - 1 - int(std::ceil(std::log2(graph.peak(x.tensor) + 1)));
  if (spare <= 0)
    return x;
  for (double &scale : x.scale)
    scale = std::ldexp(scale, -spare);
  return x.in(graph.add("rescale", {x.tensor}, {{"mul", int64_t{1} << spare}}));
}

} // namespace waiops::importer
