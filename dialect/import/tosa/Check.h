// Holds a graph to the TOSA function that it was imported from, bit for bit. Internal.
#pragma once

#include "dialect/import/onnx/Model.h"

namespace waiops::importer {

/// Runs both on one seeded input, and says where they first differ, if they do. `shapes` has one
/// for each of the network's inputs. The function gets a batch of at most `mostItems`.
Result<std::optional<std::string>> checkTosa(const onnx::Model &model, const Network &network,
                                             std::string_view graph,
                                             const std::vector<Shape> &shapes, int64_t mostItems);

} // namespace waiops::importer
