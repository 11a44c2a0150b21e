// Which rows each operator reads, recorded so that the runtime can cut a decode into bands.
// Internal.
#pragma once

#include "dialect/check/Walk.h"

namespace waiops {

/// Of a listing that has its bounds, and the walk of its decodes.
fb::RowTableT recordRows(const Listing &listing, const Walk &walk);

} // namespace waiops
