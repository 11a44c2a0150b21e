// A listing in either spelling of SPEC §2. Internal.
#pragma once

#include "dialect/check/Listing.h"
#include "dialect/graph/Graph.h"

namespace waiops {

inline constexpr std::string_view kFormat = "waiops/1";

/// One line for each input, scalar and operator. Fields at their defaults are left out.
std::string writeText(const Listing &listing);

/// Every list that may be a tensor is one, as wide as the listing holds it.
PackedGraph writePacked(const Listing &listing);

} // namespace waiops
