// Rounds a convolution's weights to integers. Internal.
#pragma once

#include "dialect/import/quantise/Statistics.h"

namespace waiops::importer {

struct RoundedWeights {
  std::vector<float> levels; ///< Whole numbers, laid out as Layer::weights.
  Reals step;                ///< For each output, the real value of 1 in its sum.
  Reals bias;                ///< Real, and corrected for the mean error of the rounding.
};

/// How a convolution's input is counted.
struct InputSteps {
  Reals scale;
  double peak = 0;      ///< In steps.
  bool rounded = false; ///< Whether it carries the noise of being rounded to them.
};

/// Where there are moments, the weights are those that best turn the rounded input into the true
/// result, and each one's rounding error is made up for by those that are rounded after it.
RoundedWeights roundWeights(const Layer &conv, const InputSteps &input, int bits,
                            const std::vector<Moments> &moments);

/// The convolution that the rounded weights stand for.
Layer withWeights(const Layer &conv, const RoundedWeights &rounded, const Reals &inputScale);

} // namespace waiops::importer
