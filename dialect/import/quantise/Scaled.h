// Integer tensors that stand for real ones, and the ways of changing their scale. Internal.
#pragma once

#include "dialect/import/emit/GraphBuilder.h"
#include "dialect/import/quantise/Grid.h"

namespace waiops::importer {

/// The real tensor clamp(q · scale + offset, lo, hi). Scalings and clips cost no operator until
/// something needs them done, and then they share the rescale and the clamp that it needs anyway.
struct Scaled {
  int tensor = -1;
  Reals scale, offset; ///< One for each channel.
  double lo = -kInfinity, hi = kInfinity;
  bool exact = false; ///< Nothing has been approximated since the model's own last rounding.

  int64_t channels() const { return std::ssize(scale); }
  bool clipped() const { return lo > -kInfinity || hi < kInfinity; }
  bool uniform() const { return allEqual(scale) && allEqual(offset); }
  bool rising() const { return *std::min_element(scale.begin(), scale.end()) > 0; }
  bool centred() const { return allEqual(offset) && offset[0] == 0; }
  /// The same meaning, in another tensor.
  Scaled in(int other) const;
};

/// The nearest integer, held within ±2^62.
int64_t nearestInteger(double value);
/// The greatest power of two of which `value` is a multiple; infinite for 0.
double lowestBit(double value);

class Scaler {
public:
  explicit Scaler(GraphBuilder &graph) : graph(graph) {}

  /// The real range that the bounds allow.
  Spread spreadOf(const Scaled &x) const;
  /// Whether its bound is at most `steps` wide, with 0 counted in.
  bool fits(const Scaled &x, int64_t steps) const;

  /// Rounds to the nearest level of the grid, through multipliers of `multiplierBits`.
  Scaled toGrid(Scaled x, const Grid &grid, int multiplierBits = 15);
  /// Carries out a pending clip.
  Scaled unclipped(const Scaled &x);
  /// With no clip, no offset and positive scales, if whole steps can give that; else as it is.
  Scaled simplified(Scaled x);
  /// The same values in steps so fine that the bound nears `bits` bits.
  Scaled refined(Scaled x, int bits);
  /// A Round layer, through multipliers of 31 bits.
  Scaled rounded(Scaled x, const Layer &round);

private:
  GraphBuilder &graph;
};

} // namespace waiops::importer
