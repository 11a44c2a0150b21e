// A comparison's arguments and results, kept as a conformance vector. Internal.
#pragma once

#include "conformance/Vector.h"
#include "dialect/graph/Graph.h"

namespace waiops::compare {

/// A vector, as yet with no decodes, that holds a graph as text.
conformance::Vector vectorOf(std::string id, const Graph &graph);

/// The one vector of a file, less the decodes that are meant to be refused, which leave no trace
/// on the rest.
Result<conformance::Vector> readRecording(const std::string &path);

} // namespace waiops::compare
