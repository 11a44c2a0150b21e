// The container of a packed graph (SPEC §2). Internal to dialect/graph.
#pragma once

#include "dialect/graph/Graph.h"
#include "dialect/graph/Json.h"
#include "dialect/ops/Constants.h"

namespace waiops {

struct StoredTensor {
  std::string_view bytes;
  int elementBytes = 0; ///< 0 for a type that a graph cannot use.
  bool isSigned = false;
};

using StoredTensors = std::map<std::string, StoredTensor, std::less<>>;

/// A graph file that has passed step 1 of loading.
struct GraphFile {
  json::Document graph;
  StoredTensors tensors; ///< Views of the file's bytes.
};

bool isPacked(std::string_view bytes);

Result<GraphFile> unpack(std::string_view bytes);

struct NamedList {
  std::string name;
  ops::Constants list;
};

PackedGraph pack(std::string_view graphJson, std::span<const NamedList> tensors);

} // namespace waiops
