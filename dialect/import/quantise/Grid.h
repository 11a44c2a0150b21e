// Chooses the steps in which a tensor is counted. Internal.
#pragma once

#include "dialect/import/quantise/Statistics.h"

namespace waiops::importer {

/// The real values q · scale[channel], for q in `levels`. Zero is always among them, so padding
/// needs no care, and the channels share one clamp.
struct Grid {
  Reals scale;
  Interval levels;
};

/// How far past the calibration's range a tensor of 16 bits reaches, for inputs not yet seen.
inline constexpr double kWideHeadroom = 4;

/// With a scale for each channel, or with one for them all.
Grid symmetricGrid(const Spread &spread, double headroom, int bits, bool uniform);

/// For a layer that learned weights read. `histograms` may be empty.
Grid operandGrid(const Network &network, int layer, const Spread &spread,
                 const std::vector<Histogram> &histograms, int bits);

} // namespace waiops::importer
