// Step 8 of loading (SPEC §5): the bounds fit the profile, and establish what is needed. Internal
// to dialect/check.
#pragma once

#include "dialect/check/Listing.h"
#include "dialect/ops/Profile.h"
#include "runtime/core/Status.h"

namespace waiops {

/// The least that a tensor is left with: an interval for each channel, or the hull of those.
enum class Keep : uint8_t { Channels, Hulls };

/// Gives each tensor of a planned listing its bounds. The result is the narrowest profile that
/// they meet.
Result<Profile> prove(Listing &listing, Profile asked, Keep keep);

} // namespace waiops
