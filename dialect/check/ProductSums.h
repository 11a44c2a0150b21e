// The sums in the bounds of fully_connected and apply, without a product for each pair of channels.
// Internal to dialect/check.
#pragma once

#include "dialect/check/Bounds.h"

namespace waiops {

/// `Σ Z(Iw · Ix)` of SPEC §4 for each of the first `channels` of the result, up to the first whose
/// sum passes 64 bits. There are none for any other operator.
std::vector<Interval> productSumsOf(const ops::Operator &op, std::span<const BoundsView> operands,
                                    int64_t channels);

} // namespace waiops
