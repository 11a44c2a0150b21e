// Enough of a printed graph to hold it to the limits, read without MLIR's parser. Internal.
#pragma once

#include "dialect/graph/Reader.h"

namespace waiops {

/// Reads the forms in which MLIR prints a graph, and may refuse any other. The listing has the
/// graph's channels and sides, and serves only for planGraph: its names are not the graph's, each
/// entry of a tensor is 1, and it has no ranges of inputs and no states.
Result<Listing> readMlirOutline(std::string_view text, ListStorage &storage);

} // namespace waiops
