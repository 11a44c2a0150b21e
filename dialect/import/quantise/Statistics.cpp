#include "dialect/import/quantise/Statistics.h"

#include "dialect/import/real/Convolution.h"
#include "dialect/import/real/Matrices.h"

#include <bit>
#include <cmath>
#include <numeric>

namespace waiops::importer {
namespace {

/// Moments cost the square of this, so longer filters are cut into independent blocks.
constexpr int64_t kLargestBlock = 1152;
/// How many positions are looked at in all, for each weight of a block.
constexpr int64_t kPositionsPerWeight = 12;
/// Short filters look at more: as many as this many products pay for.
constexpr int64_t kProductsPerGroup = int64_t{1} << 28;
/// The longest look at fewer, so that their patches take no more than this.
constexpr int64_t kMostPatchElements = int64_t{1} << 27;

/// Where each block's inputs lie in a patch. A channel's taps, which correlate most, stay together.
std::vector<std::vector<int64_t>> blocksOf(int64_t taps, int64_t inputs) {
  int64_t depth = taps * inputs, count = (depth + kLargestBlock - 1) / kLargestBlock;
  std::vector<std::vector<int64_t>> blocks(count);
  for (int64_t index = 0; index < depth; ++index)
    blocks[index * count / depth].push_back(index % taps * inputs + index / taps);
  return blocks;
}

class MomentGatherer {
public:
  MomentGatherer(const Layer &conv, std::vector<Moments> &all) : conv(conv), all(all) {}

  void add(const RealTensor &x, Shape result, int64_t samples) {
    for (const Phase &phase : phasesOf(conv)) {
      int64_t depth = std::ssize(phase.taps) * conv.inputsPerGroup();
      int64_t width = phase.count(1, result), positions = phase.count(0, result) * width;
      int64_t size = std::clamp<int64_t>(depth, 1, kLargestBlock);
      int64_t wanted = std::max(
          kPositionsPerWeight * size,
          std::clamp<int64_t>(kProductsPerGroup / (size * size * conv.groups), 4096, 65536));
      int64_t rows =
          std::min({positions, wanted / samples + 1, kMostPatchElements / (depth + 1) + 1});
      auto blocks = blocksOf(std::ssize(phase.taps), conv.inputsPerGroup());
      std::vector<float> patches(rows * depth);
      for (int64_t group = 0; group < conv.groups; ++group) {
        for (int64_t row = 0; row < rows; ++row) {
          // Evenly spread, with a jitter that keeps the picks from lining up in columns.
          int64_t at = row * positions / rows + row * 7919 % (positions / rows);
          gatherPatch(conv, phase, x, group, at / width, at % width, patches.data() + row * depth);
        }
        for (const std::vector<int64_t> &block : blocks)
          addBlock(momentsOf(phase, group, block), block, patches, rows, depth);
      }
    }
  }

private:
  Moments &momentsOf(const Phase &phase, int64_t group, const std::vector<int64_t> &block) {
    if (next == all.size()) {
      int64_t inputs = conv.inputsPerGroup();
      all.push_back({group,
                     {},
                     std::vector<float>(block.size() * block.size()),
                     Reals(block.size()),
                     Reals(block.size())});
      for (int64_t index : block)
        all.back().weights.push_back(phase.taps[index / inputs].index * inputs + index % inputs);
    }
    return all[next++];
  }

  static void addBlock(Moments &moments, const std::vector<int64_t> &block,
                       const std::vector<float> &patches, int64_t rows, int64_t depth) {
    int64_t size = std::ssize(block);
    std::vector<float> picked(rows * size);
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t column = 0; column < size; ++column) {
        float value = picked[row * size + column] = patches[row * depth + block[column]];
        moments.sums[column] += value;
        moments.nonZero[column] += value != 0;
      }
    if (rows > 0)
      addGram(picked.data(), rows, size, moments.gram.data());
    moments.count += double(rows);
  }

  const Layer &conv;
  std::vector<Moments> &all;
  size_t next = 0;
};

void record(LayerStatistics &statistics, const RealTensor &x) {
  Spread &spread = statistics.spread;
  x.forEach([&](int64_t channel, size_t at) {
    double value = x.data[at];
    statistics.finite &= std::isfinite(value);
    spread.lo[channel] = std::min(spread.lo[channel], value);
    spread.hi[channel] = std::max(spread.hi[channel], value);
  });
  if (!statistics.histograms.empty())
    x.forEach([&](int64_t channel, size_t at) { statistics.histograms[channel].add(x.data[at]); });
}

} // namespace

double Spread::peak() const { return std::max(-least(), greatest()); }

void Histogram::add(float value) {
  int bin = int(std::bit_cast<uint32_t>(std::abs(value)) >> 20) - kFirstBin;
  uint32_t &count = counts[value > 0][std::clamp(bin, 0, kBins - 1)];
  count += value != 0 && count != UINT32_MAX;
}

double Histogram::count() const {
  return std::accumulate(counts[0].begin(), counts[0].end(), 0.0) +
         std::accumulate(counts[1].begin(), counts[1].end(), 0.0);
}

double Histogram::clippingError(int side, double seen, double reach, double knee) const {
  // Other inputs are taken to be like these, and now and then stronger: a gain, and its chance.
  // That widens a range that values crowd up to, and leaves one that a few outliers stretched.
  static constexpr std::array<double, 2> kGains[] = {{1, 0.85}, {kWidest, 0.15}};
  double error = 0;
  for (int bin = kBins - 1; bin >= 0; --bin) {
    if (counts[side][bin] == 0)
      continue;
    double middle = std::bit_cast<float>(uint32_t(2 * (bin + kFirstBin) + 1) << 19);
    double value = bin == kBins - 1 ? seen : std::min(middle, seen);
    if (value * kWidest <= reach)
      break;
    for (auto [gain, chance] : kGains) {
      double excess = std::max(0.0, value * gain - reach), squared = std::min(excess, knee);
      error += counts[side][bin] * chance * squared * (2 * excess - squared);
    }
  }
  return error;
}

std::array<double, 2> Histogram::bestReach(std::array<double, 2> seen, double steps,
                                           double patience) const {
  constexpr int kChoices = 25;
  auto reach = [&](int side, int choice) { return seen[side] * kWidest * (1 - choice / 30.0); };
  double clipping[2][kChoices], values = count(), knee = patience * (seen[0] + seen[1]) / steps;
  for (int side : {0, 1})
    for (int choice = 0; choice < kChoices; ++choice)
      clipping[side][choice] = clippingError(side, seen[side], reach(side, choice), knee);
  std::array<double, 2> best = seen;
  double leastError = kInfinity;
  for (int below = 0; below < kChoices; ++below)
    for (int above = 0; above < kChoices; ++above) {
      double step = (reach(0, below) + reach(1, above)) / steps;
      if (double error = values * step * step / 12 + clipping[0][below] + clipping[1][above];
          error < leastError) {
        leastError = error;
        best = {reach(0, below), reach(1, above)};
      }
    }
  return best;
}

Statistics calibrate(const Network &network, const std::vector<Sample> &samples,
                     const Progress &progress) {
  Statistics statistics;
  for (const Layer &layer : network.layers) {
    int64_t channels = layer.shape.channels;
    statistics.push_back({{Reals(channels, kInfinity), Reals(channels, -kInfinity)}});
    if (layer.hasLearnedWeights())
      statistics[layer.in[0]].histograms.resize(network.layers[layer.in[0]].shape.channels);
  }
  size_t done = 0;
  for (const Sample &sample : samples)
    evaluate(network, sample, [&](int index, const Operands &operands, const RealTensor &result) {
      record(statistics[index], result);
      if (const Layer &layer = network.layers[index]; layer.hasLearnedWeights())
        MomentGatherer(layer, statistics[index].moments)
            .add(*operands[0], result.shape, std::ssize(samples));
      progress("calibrating", ++done, samples.size() * statistics.size());
    });
  return statistics;
}

} // namespace waiops::importer
