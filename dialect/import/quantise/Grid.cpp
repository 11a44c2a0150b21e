#include "dialect/import/quantise/Grid.h"

#include <cmath>

namespace waiops::importer {
namespace {

/// A channel that was quiet in calibration may not stay so: none gets less than this share of the
/// tensor's range.
constexpr double kLeastShare = 1.0 / 64;
/// How much noise is spent on widening the channels that matter little, as a share of the rest.
constexpr double kSlack = 0.01;

/// What a layer cannot pass, whatever the input.
std::array<double, 2> limitsOf(const Network &network, int index) {
  const Layer &layer = network.layers[index];
  switch (layer.kind) {
  case Kind::Clip:
    return {std::min(layer.lo, 0.0), std::max(layer.hi, 0.0)};
  case Kind::Take:
  case Kind::Pad:
  case Kind::PadSame:
  case Kind::Trim:
  case Kind::Shuffle:
  case Kind::Unshuffle:
  case Kind::MaxPool:
  case Kind::Mean:
    return limitsOf(network, layer.in[0]);
  case Kind::Mul:
    return {layer.in[0] == layer.in[1] ? 0 : -kInfinity, kInfinity};
  default:
    return {-kInfinity, kInfinity};
  }
}

/// For each channel of a layer, the sum of the squares of the learned weights that read it.
Reals gainsOf(const Network &network, int index) {
  Reals gains(network.layers[index].shape.channels, 1e-30);
  for (const Layer &conv : network.layers) {
    if (!conv.hasLearnedWeights() || conv.in[0] != index)
      continue;
    const float *weight = conv.weights.data();
    int64_t inputs = conv.inputsPerGroup(), taps = conv.window.taps();
    for (int64_t output = 0; output < conv.shape.channels; ++output) {
      double *first = &gains[conv.inputOf(output, 0)];
      for (int64_t tap = 0; tap < taps; ++tap)
        for (int64_t input = 0; input < inputs; ++input, ++weight)
          first[input] += double(*weight) * *weight;
    }
  }
  return gains;
}

/// The least scales with which `levels` hold each channel.
Reals scalesFor(const Spread &spread, Interval levels) {
  Reals scales(spread.lo.size());
  for (size_t c = 0; c < scales.size(); ++c)
    scales[c] = std::max(spread.lo[c] < 0 ? spread.lo[c] / double(levels.lo) : 0,
                         spread.hi[c] > 0 ? spread.hi[c] / double(levels.hi) : 0);
  return scales;
}

double noiseOf(const Reals &scales, const Reals &gains) {
  double noise = 0;
  for (size_t c = 0; c < scales.size(); ++c)
    noise += scales[c] * scales[c] * gains[c];
  return noise;
}

/// Puts 0 among `steps` + 1 levels where the least noise comes of it.
Interval placeZero(const Spread &spread, const Reals &gains, int64_t steps) {
  if (spread.least() >= 0)
    return {0, steps};
  Interval best{-steps / 2, steps - steps / 2};
  double leastNoise = kInfinity;
  for (int64_t below = 1; below < steps; below += std::max<int64_t>(1, steps / 128)) {
    Interval levels{-below, steps - below};
    if (double noise = noiseOf(scalesFor(spread, levels), gains); noise < leastNoise) {
      leastNoise = noise;
      best = levels;
    }
  }
  return best;
}

} // namespace

Grid symmetricGrid(const Spread &spread, double headroom, int bits, bool uniform) {
  int64_t top = (int64_t{1} << (bits - 1)) - 1;
  double peak = spread.peak() > 0 ? spread.peak() : 1;
  Grid grid{{}, {-top, top}};
  for (size_t c = 0; c < spread.lo.size(); ++c)
    grid.scale.push_back(headroom / double(top) *
                         (uniform ? peak : std::max(spread.peak(c), peak * kLeastShare)));
  return grid;
}

Grid operandGrid(const Network &network, int layer, const Spread &spread,
                 const std::vector<Histogram> &histograms, int bits) {
  int64_t steps = (int64_t{1} << bits) - 1;
  auto [floor, ceiling] = limitsOf(network, layer);
  double headroom = histograms.empty() ? 1 : std::pow(kWideHeadroom, std::max(0, bits - 8) / 8.0);
  Spread wanted = spread;
  for (size_t c = 0; c < spread.lo.size(); ++c) {
    double lo = std::min(spread.lo[c], 0.0), hi = std::max(spread.hi[c], 0.0);
    double share = histograms.empty() ? 1 : histograms[c].bestShare(lo, hi, double(steps));
    wanted.lo[c] = std::max(floor, headroom * share * std::min(lo, -hi * kLeastShare));
    wanted.hi[c] = std::min(ceiling, headroom * share * hi);
  }

  Reals gains = gainsOf(network, layer);
  Grid grid{{}, placeZero(wanted, gains, steps)};
  grid.scale = scalesFor(wanted, grid.levels);
  double coarsest = *std::max_element(grid.scale.begin(), grid.scale.end());
  double slack = kSlack * noiseOf(grid.scale, gains) / double(gains.size());
  for (size_t c = 0; c < gains.size(); ++c) {
    double widened = std::sqrt(grid.scale[c] * grid.scale[c] + slack / gains[c]);
    grid.scale[c] = coarsest > 0 ? std::clamp(widened, coarsest / 256, coarsest) : 1;
  }
  return grid;
}

} // namespace waiops::importer
