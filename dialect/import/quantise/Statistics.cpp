#include "dialect/import/quantise/Statistics.h"

#include "dialect/import/real/Convolution.h"
#include "dialect/import/real/Matrices.h"

#include <bit>
#include <cmath>

namespace waiops::importer {
namespace {

/// Moments cost the square of this, so longer filters are cut into independent blocks.
constexpr int64_t kLargestBlock = 1152;
/// How many positions are looked at in all, for each weight of a block.
constexpr int64_t kPositionsPerWeight = 12;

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
      int64_t wanted =
          std::max<int64_t>(4096, kPositionsPerWeight * std::min(depth, kLargestBlock));
      int64_t rows = std::min(positions, wanted / samples + 1);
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
      all.push_back(
          {group, {}, std::vector<float>(block.size() * block.size()), Reals(block.size())});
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
      for (int64_t column = 0; column < size; ++column)
        moments.sums[column] += picked[row * size + column] = patches[row * depth + block[column]];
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
  uint32_t &count = counts[value < 0][std::clamp(bin, 0, kBins - 1)];
  count += value != 0 && count != UINT32_MAX;
}

double Histogram::bestShare(double lo, double hi, double levels) const {
  double best = 1, leastError = kInfinity;
  for (int twentieths = 20; twentieths >= 6; --twentieths) {
    double share = twentieths / 20.0, step = share * (hi - lo) / levels, error = 0;
    for (int negative = 0; negative < 2; ++negative) {
      double end = negative ? -lo : hi;
      for (int bin = 0; bin < kBins; ++bin) {
        // Each value counts as its bin's far edge, which errs toward the wider range.
        double edge = std::bit_cast<float>(uint32_t(bin + kFirstBin + 1) << 20);
        double excess = std::max(0.0, (bin == kBins - 1 ? end : std::min(edge, end)) - share * end);
        error += counts[negative][bin] * (step * step / 12 + excess * excess);
      }
    }
    if (error < leastError) {
      leastError = error;
      best = share;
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
