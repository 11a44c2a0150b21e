// The interpreter, as one more place where a model can run. Internal.
#pragma once

#include "dialect/graph/Graph.h"
#include "host/run/Model.h"

namespace waiops::host {

std::unique_ptr<Model> interpreterModel(std::shared_ptr<const Graph> graph, bool checkBounds);

} // namespace waiops::host
