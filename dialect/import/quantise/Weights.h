// Rounds a convolution's weights to integers. Internal.
#pragma once

#include "dialect/import/quantise/Statistics.h"

namespace waiops::importer {

struct RoundedWeights {
  std::vector<float> levels; ///< Whole numbers, laid out as Layer::weights.
  Reals step;                ///< For each output, the real value of 1 in its sum.
  Reals bias;                ///< Real, and corrected for the mean error of the rounding.
};

/// For an input that is counted in `inputScale`, up to `inputPeak`. Where there are moments, each
/// weight's rounding error is made up for by those that are rounded after it.
RoundedWeights roundWeights(const Layer &conv, const Reals &inputScale, double inputPeak, int bits,
                            const std::vector<Moments> &moments);

/// The convolution that the rounded weights stand for.
Layer withWeights(const Layer &conv, const RoundedWeights &rounded, const Reals &inputScale);

} // namespace waiops::importer
