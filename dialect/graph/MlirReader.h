// From MLIR text to a graph file. Internal to dialect/graph.
#pragma once

#include "dialect/graph/Graph.h"

namespace waiops {

/// The one `waiops.graph` of a module, if it meets the profile and any bounds that it declares.
Result<PackedGraph> packMlir(std::string_view text, Profile profile);

} // namespace waiops
