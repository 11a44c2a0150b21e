#include "dialect/import/quantise/Grid.h"

#include <cmath>
#include <utility>

namespace waiops::importer {
namespace {

/// A channel that kept to one side of 0 in calibration gets this share of that range on the other.
constexpr double kOtherSide = 1.0 / 64;

/// In steps; see Histogram::bestReach. Later weights spread and magnify what was clipped, whereas
/// before the last ones it spoils only the outlier's own outputs.
constexpr double kPatience = 8, kLastPatience = 4;

/// `roles` has the limits of the layers before it.
std::array<double, 2> limitsOf(const Layer &layer, const std::vector<Role> &roles) {
  switch (layer.kind) {
  case Kind::Clip:
    return {std::min(layer.lo, 0.0), std::max(layer.hi, 0.0)};
  case Kind::Take:
  case Kind::Pick:
  case Kind::Pad:
  case Kind::PadSame:
  case Kind::Trim:
  case Kind::Shuffle:
  case Kind::Unshuffle:
  case Kind::MaxPool:
  case Kind::Mean:
    return roles[layer.in[0]].limits;
  case Kind::Mul:
    return {layer.in[0] == layer.in[1] ? 0 : -kInfinity, kInfinity};
  default:
    return {-kInfinity, kInfinity};
  }
}

/// For each channel of a layer, the sum of the squares of the learned weights that read it.
Reals gainsOf(const Network &network, const Role &role, size_t channels) {
  Reals gains(channels, 1e-30);
  for (int reader : role.readers) {
    const Layer &conv = network.layers[reader];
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

bool isPadded(const Network &network, const Role &role) {
  return std::ranges::any_of(role.readers, [&](int reader) {
    const Layer &conv = network.layers[reader];
    return conv.transposed || conv.window.pad != Window().pad;
  });
}

/// The least scale with which `below` steps under 0 and `above` steps over it hold a channel.
double scaleFor(const Spread &spread, size_t c, double below, double above) {
  return std::max(spread.lo[c] < 0 ? -spread.lo[c] / below : 0,
                  spread.hi[c] > 0 ? spread.hi[c] / above : 0);
}

Reals scalesFor(const Spread &spread, Interval levels) {
  Reals scales;
  for (size_t c = 0; c < spread.lo.size(); ++c)
    scales.push_back(scaleFor(spread, c, -double(levels.lo), double(levels.hi)));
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

/// Padding is the level 0, so the channels share their zero. Those that reach further below it than
/// above are mirrored, and then all can use the same lopsided levels.
Grid sharedZero(Spread spread, const Reals &gains, int64_t steps) {
  std::vector<bool> mirrored;
  for (size_t c = 0; c < gains.size(); ++c)
    if (mirrored.emplace_back(-spread.lo[c] > spread.hi[c]))
      spread.lo[c] = -std::exchange(spread.hi[c], -spread.lo[c]);
  Grid grid{{}, placeZero(spread, gains, steps)};
  grid.scale = scalesFor(spread, grid.levels);
  for (size_t c = 0; c < gains.size(); ++c)
    grid.scale[c] *= mirrored[c] ? -1 : 1;
  return grid;
}

Grid ownZeros(const Spread &spread, int64_t steps) {
  Grid grid{{}, {0, steps}, {}};
  auto all = double(steps);
  for (size_t c = 0; c < spread.lo.size(); ++c) {
    double lo = spread.lo[c], hi = spread.hi[c];
    double below = lo < 0 ? std::clamp(std::rint(all * lo / (lo - hi)), 1.0, all - (hi > 0)) : 0;
    grid.zero.push_back(below);
    grid.scale.push_back(scaleFor(spread, c, below, all - below));
  }
  return grid;
}

/// How far a tensor's ranges are to be distrusted.
struct Doubt {
  double slack = 0.01; ///< The noise to spend on widening its quiet channels, over the rest.
  double widest = 1;   ///< How far any may then reach, over the loudest.
};

/// Few values say little of a channel. Rectified ones say least, as such a channel often detects
/// something that the samples happen to lack.
Doubt doubtOf(const std::vector<Histogram> &histograms, bool rectified, int bits) {
  if (histograms.empty())
    return {};
  double seen = 1, enough = rectified ? 4000 : 400;
  for (const Histogram &histogram : histograms)
    seen += histogram.count() / double(histograms.size());
  return {Doubt().slack + std::pow(enough / seen, 2) + std::max(0, bits - 8) / 8.0,
          1 + 1 / (1 + seen / 50)};
}

/// The less the weights read a channel, the less its room for the unexpected costs.
void widenQuietChannels(Reals &scales, const Reals &gains, Doubt doubt) {
  double coarsest = 0, slack = doubt.slack * noiseOf(scales, gains) / double(gains.size());
  for (double scale : scales)
    coarsest = std::max(coarsest, std::abs(scale) * doubt.widest);
  for (size_t c = 0; c < gains.size(); ++c) {
    double widened = std::sqrt(scales[c] * scales[c] + slack / gains[c]);
    scales[c] =
        std::copysign(coarsest > 0 ? std::clamp(widened, coarsest / 256, coarsest) : 1, scales[c]);
  }
}

} // namespace

Grid symmetricGrid(const Spread &spread, double headroom, int bits, bool uniform) {
  int64_t top = (int64_t{1} << (bits - 1)) - 1;
  double peak = spread.peak() > 0 ? spread.peak() : 1;
  // A channel that was quiet in calibration may not stay so: with headroom, each reaches the peak.
  double least = headroom > 1 ? peak / headroom : peak / 64;
  Grid grid{{}, {-top, top}};
  for (size_t c = 0; c < spread.lo.size(); ++c)
    grid.scale.push_back(headroom / double(top) *
                         (uniform ? peak : std::max(spread.peak(c), least)));
  return grid;
}

std::vector<Role> rolesOf(const Network &network) {
  const std::vector<Layer> &layers = network.layers;
  std::vector<Role> roles(layers.size());
  for (int index = 0; index < std::ssize(layers); ++index) {
    roles[index].limits = limitsOf(layers[index], roles);
    if (layers[index].hasLearnedWeights())
      roles[layers[index].in[0]].readers.push_back(index);
  }
  std::vector<bool> followed(layers.size()); // by learned weights
  for (size_t index = layers.size(); index-- > 0;) {
    const Layer &layer = layers[index];
    if (layer.hasLearnedWeights() && followed[index])
      roles[layer.in[0]].readLast = false;
    if (layer.hasLearnedWeights() || followed[index])
      for (int operand : layer.in)
        followed[operand] = true;
  }
  return roles;
}

Grid operandGrid(const Network &network, const Role &role, const Spread &spread,
                 const std::vector<Histogram> &histograms, int bits) {
  int64_t steps = (int64_t{1} << bits) - 1;
  auto [floor, ceiling] = role.limits;
  double headroom = std::pow(kWideHeadroom / Histogram::kWidest, std::max(0, bits - 8) / 8.0);
  double patience = role.readLast ? kLastPatience : kPatience;
  Spread wanted = spread;
  for (size_t c = 0; c < spread.lo.size(); ++c) {
    std::array<double, 2> reach{std::max(-spread.lo[c], 0.0), std::max(spread.hi[c], 0.0)};
    if (!histograms.empty()) {
      reach = histograms[c].bestReach(reach, double(steps), patience);
      reach = {reach[0] * headroom, reach[1] * headroom};
    }
    wanted.lo[c] = std::max(floor, -std::max(reach[0], reach[1] * kOtherSide));
    wanted.hi[c] = std::min(ceiling, std::max(reach[1], reach[0] * kOtherSide));
  }
  Reals gains = gainsOf(network, role, spread.lo.size());
  Grid grid = isPadded(network, role) ? sharedZero(wanted, gains, steps) : ownZeros(wanted, steps);
  widenQuietChannels(grid.scale, gains, doubtOf(histograms, floor == 0, bits));
  return grid;
}

} // namespace waiops::importer
