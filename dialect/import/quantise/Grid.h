// Chooses the steps in which a tensor is counted. Internal.
#pragma once

#include "dialect/import/quantise/Statistics.h"

namespace waiops::importer {

/// The real values (q − zero[channel]) · scale[channel], for q in `levels`. The channels share one
/// clamp. A scale may be negative, and a zero is whole.
struct Grid {
  Reals scale;
  Interval levels;
  Reals zero{0};
};

/// How far past the calibration's range a tensor of 16 bits reaches, for inputs not yet seen.
inline constexpr double kWideHeadroom = 4;

/// With a scale for each channel, or with one for them all.
Grid symmetricGrid(const Spread &spread, double headroom, int bits, bool uniform);

/// For a layer that learned weights read. `histograms` may be empty. Zero is the level 0 if
/// any of those weights meet padding.
Grid operandGrid(const Network &network, int layer, const Spread &spread,
                 const std::vector<Histogram> &histograms, int bits);

} // namespace waiops::importer
