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

/// What the rest of a network says about a layer's grid.
struct Role {
  std::vector<int> readers; ///< The layers whose learned weights read it.
  bool readLast = true;     ///< Whether no learned weights follow those.
  std::array<double, 2> limits{-kInfinity, kInfinity}; ///< What it cannot pass, whatever the input.
};

/// One for each layer.
std::vector<Role> rolesOf(const Network &network);

/// For a layer that learned weights read. `histograms` may be empty. Zero is the level 0 if
/// any of those weights meet padding.
Grid operandGrid(const Network &network, const Role &role, const Spread &spread,
                 const std::vector<Histogram> &histograms, int bits);

} // namespace waiops::importer
