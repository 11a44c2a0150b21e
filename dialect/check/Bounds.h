// One operator's bounds and working values (SPEC §3), exactly. Internal.
#pragma once

#include "dialect/ops/Operator.h"
#include "dialect/ops/Profile.h"
#include "runtime/core/Status.h"

namespace waiops {

/// A tensor's intervals: one for each channel, or one for them all.
using BoundsView = std::span<const Interval>;

inline Interval boundAt(BoundsView bounds, int64_t channel) {
  return bounds[bounds.size() == 1 ? 0 : channel];
}

inline Interval hullOf(BoundsView bounds) {
  Interval all = bounds.front();
  for (Interval bound : bounds)
    all = hull(all, bound);
  return all;
}

/// Cuts a list of equal intervals to one.
inline BoundsView compact(BoundsView bounds) {
  bool uniform = std::ranges::all_of(bounds, [&](Interval bound) { return bound == bounds[0]; });
  return uniform && !bounds.empty() ? bounds.first(1) : bounds;
}

/// The reverse of `compact`.
inline std::vector<Interval> forEachChannel(BoundsView bounds, int64_t channels) {
  return bounds.size() == 1 ? std::vector(channels, bounds[0])
                            : std::vector(bounds.begin(), bounds.end());
}

/// Each list has an entry for each channel of the result.
struct DerivedBounds {
  std::vector<Interval> result;
  /// The hull of 0, the result, the working values and the constants, products aside.
  std::vector<Interval> working;
  /// The hull of 0 and the products.
  std::vector<Interval> products;
};

/// Runs the bound rule of a connected operator whose results have `channels`. It is `unproven` if
/// the operator lacks what it needs, and otherwise `overflow` if anything passes 64 bits.
Result<DerivedBounds> deriveBounds(const ops::Operator &op, std::span<const BoundsView> operands,
                                   int64_t channels);

/// `overflow` unless the bounds meet acc32.
Status checkFits32(const DerivedBounds &bounds);

} // namespace waiops
