// Which end of its range each input element must take to drive a sum to its bound. Internal.
#pragma once

#include "dialect/check/Listing.h"
#include "runtime/core/Tensor.h"

namespace waiops::compare {

/// For each element of a tensor: positive for the top of its range, negative for the bottom, and 0
/// where it does not matter. Empty if none matters.
using Pull = std::vector<double>;

/// A pull for each input, state inputs counted. `shapes` has every tensor's. Successive values of
/// `turn` take the graph's sums in turn.
std::vector<Pull> pullsToBound(const Listing &listing, std::span<const Shape> shapes,
                               std::span<const int64_t> scalars, size_t turn);

} // namespace waiops::compare
