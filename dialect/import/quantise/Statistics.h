// What calibration learns from running a network on samples. Internal.
#pragma once

#include "dialect/import/real/Evaluate.h"

namespace waiops::importer {

/// Called with a stage's name, how much of it is done, and how much there is.
using Progress = std::function<void(std::string_view, size_t, size_t)>;

/// The least and the greatest value of each channel.
struct Spread {
  Reals lo, hi;

  double peak(int64_t channel) const { return std::max(-lo[channel], hi[channel]); }
  double peak() const;
  double least() const { return *std::min_element(lo.begin(), lo.end()); }
  double greatest() const { return *std::max_element(hi.begin(), hi.end()); }
};

/// Counts values other than 0, by sign and in eighths of an octave, so it needs no range first.
class Histogram {
public:
  /// The most by which inputs that calibration did not see are expected to pass its range.
  static constexpr double kWidest = 1.25;

  void add(float value);
  double count() const;
  /// How far below and above 0 a grid of `steps` should reach for the least error, clipping
  /// included. `seen` is how far the values did. An error counts as its square up to `patience`
  /// steps, and then only grows in proportion, so that a few outliers do not coarsen all the rest.
  std::array<double, 2> bestReach(std::array<double, 2> seen, double steps, double patience) const;

private:
  double clippingError(int side, double seen, double reach, double knee) const;

  static constexpr int kBins = 320, kFirstBin = (127 - 20) * 8;
  std::array<std::array<uint32_t, kBins>, 2> counts{};
};

/// The second moments of some of the inputs that a group of a convolution's outputs reads.
struct Moments {
  int64_t group = 0;
  std::vector<int64_t> weights; ///< Which of each output's weights multiply those inputs.
  std::vector<float> gram;      ///< The upper triangle of Σ x·xᵀ.
  Reals sums, nonZero;
  double count = 0;
};

struct LayerStatistics {
  Spread spread;
  bool finite = true;
  std::vector<Histogram> histograms; ///< For each channel, if learned weights read the layer.
  std::vector<Moments> moments;      ///< If the layer has learned weights.
};

/// One for each layer; none if there was no calibration.
using Statistics = std::vector<LayerStatistics>;

Statistics calibrate(const Network &network, const std::vector<Sample> &samples,
                     const Progress &progress);

} // namespace waiops::importer
