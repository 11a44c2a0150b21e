// The order in which step 8 of loading bounds a graph's operators. Internal to dialect/check.
#pragma once

#include "dialect/check/Listing.h"

namespace waiops {

/// The proof holds an interval for each channel that an operator has yet to read. Where that could
/// be more than `mostIntervals`, the operator with the narrowest result goes first among those
/// whose operands are bounded. Otherwise it is the listing's own order. Either way, operators with
/// the same operands and results as wide keep their order, on which the proof's twins rely.
std::vector<size_t> scheduleProof(const Listing &listing, int64_t mostIntervals);

} // namespace waiops
