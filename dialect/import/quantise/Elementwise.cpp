// The quantiser's rules for the layers that work element by element.
#include "dialect/import/quantise/Quantiser.h"

#include <cmath>

namespace waiops::importer {
namespace {

constexpr Interval symmetric(int bits) {
  return {1 - (int64_t{1} << (bits - 1)), (int64_t{1} << (bits - 1)) - 1};
}

/// A function at even steps, held to [-limit, limit].
struct Sampled {
  const std::function<double(double)> &function;
  double limit;

  double at(double x) const {
    double y = function(x);
    return std::isnan(y) ? 0 : std::clamp(y, -limit, limit);
  }

  /// The furthest point from `inside` toward `outside` at which the function is defined.
  double reach(double inside, double outside) const {
    if (!std::isnan(function(outside)))
      return outside;
    for (int halving = 0; halving < 60; ++halving)
      (std::isnan(function((inside + outside) / 2)) ? outside : inside) = (inside + outside) / 2;
    return inside;
  }

  /// The fewest segments, a power of two, whose chords stay within `tolerance` on [lo, hi].
  int64_t segmentsFor(double lo, double hi, double tolerance) const {
    for (int64_t segments = 64; segments < 16384; segments *= 2) {
      double step = (hi - lo) / double(segments), worst = 0;
      for (int64_t k = 0; k < segments && worst <= tolerance; ++k) {
        double x = lo + double(k) * step, ends = at(x) + at(x + step);
        if (std::max(std::abs(at(x)), std::abs(at(x + step))) < limit)
          worst = std::max(worst, std::abs(ends / 2 - at(x + step / 2)));
      }
      if (worst <= tolerance)
        return segments;
    }
    return 16384;
  }

  /// The table's entries for `count` points from `first` on, and the real value of 1 in them.
  std::pair<Integers, double> table(double first, double step, int64_t count, int bits) const {
    Reals reals;
    double peak = 1e-30;
    for (int64_t k = 0; k < count; ++k)
      peak = std::max(peak, std::abs(reals.emplace_back(at(first + double(k) * step))));
    double unit = std::ldexp(1, std::ilogb(peak) + 2 - bits);
    Integers entries;
    for (double real : reals)
      entries.push_back(nearestInteger(real / unit));
    return {entries, unit};
  }
};

} // namespace

Scaled Quantiser::affine(const Layer &layer) {
  Scaled x = values[layer.in[0]];
  if (!allEqual(layer.scale) || !allEqual(layer.offset) || layer.scale[0] <= 0) {
    if (x.clipped())
      x = held(layer.in[0]);
  } else {
    x.lo = x.lo * layer.scale[0] + layer.offset[0];
    x.hi = x.hi * layer.scale[0] + layer.offset[0];
  }
  for (int64_t c = 0; c < x.channels(); ++c) {
    x.scale[c] *= forChannel(layer.scale, c);
    x.offset[c] = x.offset[c] * forChannel(layer.scale, c) + forChannel(layer.offset, c);
  }
  return x;
}

Scaled Quantiser::leaky(const Layer &layer) {
  Scaled x = scaler.simplified(values[layer.in[0]]);
  if (x.clipped() || !x.centred() || !x.rising())
    x = held(layer.in[0], false, 24);
  // The negative side is scaled down, and needs steps to spare.
  bool fine = network.quantised && x.exact;
  if (!allWhole({layer.scale.begin(), layer.scale.end()})) {
    x = scaler.refined(x, fine ? 31 : 20);
    x.exact = false;
  }
  Integers mul, shift;
  for (double slope : layer.scale) {
    double room = std::min(fine ? 0x1p30 : 0x1p14, 0x1p60 / (graph.peak(x.tensor) + 1));
    int bits = slope == 0 ? 0 : std::clamp(std::ilogb(room) - std::ilogb(slope), 0, 62);
    mul.push_back(nearestInteger(std::ldexp(slope, bits)));
    shift.push_back(bits);
  }
  return x.in(graph.add("leaky", {x.tensor}, {{"mul", mul}, {"shift", shift}}));
}

Scaled Quantiser::sign(const Layer &layer) {
  Scaled x = held(layer.in[0], false, 26);
  x.scale = Reals(x.channels(), 1);
  return x.in(graph.clamp(x.tensor, {-1, 1}));
}

Scaled Quantiser::function(int index) {
  const Layer &layer = network.layers[index];
  Scaled x = scaler.unclipped(values[layer.in[0]]);
  Scaled y{-1, {}, Reals(x.channels())};
  Sampled sampled{layer.function, 0x1p24};
  if (calibrated())
    sampled.limit = std::max(spreadOf(index).peak(), 1e-30) * kWideHeadroom;

  if (x.uniform() && scaler.fits(x, 1023)) { // an entry for each value
    Interval bound = graph.bound(x.tensor);
    auto [entries, unit] = sampled.table(double(bound.lo) * x.scale[0] + x.offset[0], x.scale[0],
                                         bound.hi - bound.lo + 1, 31);
    y.scale = Reals(x.channels(), unit);
    return y.in(graph.add("table", {x.tensor}, {{"origin", bound.lo}, {"values", entries}}));
  }

  // The domain grows past the calibration's, but not across 0 if the function ends there.
  Spread spread = spreadOf(layer.in[0]);
  double lo = spread.least(), hi = spread.greatest();
  double margin = std::max((headroom() - 1) / 2 * std::max(hi - lo, spread.peak() / 2), 1e-20);
  bool endsAtZero = !std::isfinite(layer.function(0)) || std::isnan(layer.function(-1e-9));
  lo = sampled.reach(lo,
                     endsAtZero && lo >= 0 ? std::max(lo - margin, lo / headroom()) : lo - margin);
  hi = sampled.reach(hi,
                     endsAtZero && hi < 0 ? std::min(hi + margin, hi / headroom()) : hi + margin);
  hi = std::max(hi, lo + 1e-12 * (1 + std::abs(lo)));

  constexpr int kFraction = 10;
  double peak = calibrated() ? sampled.limit / kWideHeadroom
                             : std::max(std::abs(sampled.at(lo)), std::abs(sampled.at(hi)));
  int64_t segments = sampled.segmentsFor(lo, hi, peak * 0x1p-16);
  double step = (hi - lo) / double(segments);
  x = values[layer.in[0]];
  x.lo -= lo;
  x.hi -= lo;
  for (double &offset : x.offset)
    offset -= lo;
  x = scaler.toGrid(x, {{std::ldexp(step, -kFraction)}, {0, segments << kFraction}}, 30);
  auto [entries, unit] = sampled.table(lo, step, segments + 1, 30 - kFraction);
  y.scale = Reals(x.channels(), std::ldexp(unit, -kFraction));
  return y.in(graph.add("table", {x.tensor}, {{"values", entries}, {"frac", kFraction}}));
}

Scaled Quantiser::round(int index) {
  const Layer &layer = network.layers[index];
  Scaled y = scaler.rounded(values[layer.in[0]], layer);
  if (!calibrated() || std::isfinite(layer.lo))
    return y;
  double reach = spreadOf(index).peak() * kWideHeadroom;
  return y.in(graph.clamp(y.tensor, symmetric(reach < 128 ? 8 : reach < 32768 ? 16 : 31)));
}

Scaled Quantiser::add(int index) {
  const Layer &layer = network.layers[index];
  // The later operand can stay in the registers of its own kernel. The other waits in memory.
  int later = std::max(layer.in[0], layer.in[1]), earlier = std::min(layer.in[0], layer.in[1]);
  Scaled a = held(earlier), b = uses[later] > 1 ? held(later) : values[later];
  if (b.exact)
    b = scaler.simplified(b);
  Scaled y = a;
  y.exact = a.exact && b.exact;
  if (!b.clipped()) {
    y.offset = b.offset;
    b.offset = a.offset;
    if (a.scale == b.scale)
      return y.in(graph.add("add", {a.tensor, b.tensor}));
  }

  Spread first = scaler.spreadOf(a), second = spreadOf(later);
  double likely = spreadOf(earlier).peak() * headroom();
  Grid grid{{}, symmetric(31)};
  for (int64_t c = 0; c < y.channels(); ++c) {
    // The bound of an exact operand can be far wider than its values.
    double own = std::max(likely, first.peak(c) / 1024);
    double reach =
        std::min(first.peak(c), own) + second.peak(c) * headroom() + std::abs(y.offset[c]);
    double wanted = std::max(reach, 1e-30) / (calibrated() ? 0x1p18 : 0x1p29);
    if (y.exact && network.quantised) { // a step of which both scales are multiples
      grid.scale.push_back(std::max(std::min(lowestBit(a.scale[c]), lowestBit(b.scale[c])),
                                    std::ldexp(1, std::ilogb(wanted) - 11)));
      grid.levels = symmetric(48);
    } else { // a whole fraction of the first operand's, which is then not rounded again
      grid.scale.push_back(a.scale[c] * 16 < wanted ? wanted
                                                    : a.scale[c] / std::ceil(a.scale[c] / wanted));
    }
  }
  int bits = calibrated() ? 15 : 30;
  a = scaler.toGrid(a, grid, bits);
  b = scaler.toGrid(b, grid, bits);
  y.scale = grid.scale;
  y.exact = a.exact && b.exact;
  return y.in(graph.add("add", {a.tensor, b.tensor}));
}

Scaled Quantiser::multiply(const Layer &layer) {
  Scaled a = held(layer.in[0]), b = held(layer.in[1]);
  for (Scaled *x : {&a, &b}) // exact operands can be of any width
    if (graph.peak(a.tensor) * graph.peak(b.tensor) > 0x1p62 && graph.peak(x->tensor) > 0x1p31)
      *x = scaler.toGrid(*x, symmetricGrid(scaler.spreadOf(*x), 1, 31, false), 30);
  for (int64_t c = 0; c < a.channels(); ++c)
    a.scale[c] *= b.scale[c];
  a.exact &= b.exact;
  Scaled y = a.in(graph.add("mul", {a.tensor, b.tensor}));
  // A later product of 64 bits needs room for its multiplier.
  if (graph.peak(y.tensor) > 0x1p44)
    return scaler.toGrid(y, symmetricGrid(scaler.spreadOf(y), 1, 31, false));
  return y;
}

Result<Scaled> Quantiser::divide(int index) {
  const Layer &layer = network.layers[index];
  Spread divisors = spreadOf(layer.in[1]);
  Scaled a = values[layer.in[0]], b = values[layer.in[1]];
  if (divisors.greatest() < 0) {
    for (Scaled *x : {&a, &b}) {
      *x = scaler.unclipped(*x);
      for (int64_t c = 0; c < x->channels(); ++c) {
        x->scale[c] = -x->scale[c];
        x->offset[c] = -x->offset[c];
      }
    }
  } else if (divisors.least() < 0 || (calibrated() && divisors.least() == 0)) {
    return Failure{Code::Unsupported, "its divisor reaches 0 or changes sign"};
  }
  Grid below = symmetricGrid(divisors, headroom(), 24, false);
  below.levels.lo = 1;
  b = scaler.toGrid(b, below, 30);
  // Without calibration, the quotient is counted finely against its least possible peak.
  Spread quotients = calibrated() ? spreadOf(index) : scaler.spreadOf(a);
  Grid steps = symmetricGrid(quotients, calibrated() ? headroom() : 1 / divisors.peak(), 20, false);
  Grid above{{}, symmetric(44)};
  for (int64_t c = 0; c < a.channels(); ++c)
    above.scale.push_back(steps.scale[c] * below.scale[c]);
  int quotient = graph.add("div", {scaler.toGrid(a, above, 30).tensor, b.tensor});
  return Scaled{graph.clamp(quotient, calibrated() ? steps.levels : symmetric(40)), steps.scale,
                Reals(a.channels())};
}

Scaled Quantiser::extreme(const Layer &layer) {
  Scaled a = held(layer.in[0]), b = held(layer.in[1]);
  if (a.scale != b.scale) {
    Spread both = scaler.spreadOf(a), second = scaler.spreadOf(b);
    for (int64_t c = 0; c < a.channels(); ++c)
      both.hi[c] = std::max(both.hi[c], second.peak(c));
    Grid grid = symmetricGrid(both, 1, calibrated() ? 18 : 30, false);
    a = scaler.toGrid(a, grid, 30);
    b = scaler.toGrid(b, grid, 30);
  }
  a.exact &= b.exact;
  return a.in(graph.add(layer.kind == Kind::Min ? "min" : "max", {a.tensor, b.tensor}));
}

} // namespace waiops::importer
