// Step 8 of loading (SPEC §5): the bounds fit the profile, and establish what is needed. Internal.
#pragma once

#include "dialect/check/Listing.h"
#include "dialect/ops/Profile.h"
#include "runtime/core/Status.h"

namespace waiops {

/// Gives each tensor of a planned listing its bounds. The result is the narrowest profile that
/// they meet.
Result<Profile> prove(Listing &listing, Profile asked);
/// The same verdict, in less memory: a tensor may be left with only the hull of its intervals.
Status judgeBounds(Listing &listing, Profile asked);

} // namespace waiops
