// Steps 4 to 8 of loading (SPEC §5): everything that does not depend on how a graph is spelled.
// Internal.
#pragma once

#include "dialect/check/Bounds.h"
#include "dialect/check/Listing.h"

namespace waiops {

/// Fills in all that a listing derives, and gives the narrowest profile that the graph meets.
Result<Profile> certify(Listing &listing, Profile profile);
/// The same verdict, in less memory: a tensor may be left with only the hull of its intervals.
Status judge(Listing &listing, Profile profile);

/// Of a node whose operands have their bounds.
Result<DerivedBounds> deriveBounds(const Listing &listing, const Node &node);

} // namespace waiops
