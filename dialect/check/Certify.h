// Steps 4 to 8 of loading (SPEC §5): everything that does not depend on how a graph is spelled.
// Internal.
#pragma once

#include "dialect/check/Bounds.h"
#include "dialect/check/Listing.h"

namespace waiops {

/// Fills in all that a listing derives, and gives the narrowest profile that the graph meets.
Result<Profile> certify(Listing &listing, Profile profile);
/// Steps 4 to 7 of that. They hold the graph to every limit, and leave only the bounds.
Status planGraph(Listing &listing);

/// Of a node whose operands have their bounds.
Result<DerivedBounds> deriveBounds(const Listing &listing, const Node &node);

} // namespace waiops
