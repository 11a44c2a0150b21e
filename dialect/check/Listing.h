// A graph as plain data: what a file says, and what loading adds to it. Internal; free of MLIR.
#pragma once

#include "dialect/ops/Declarations.h"
#include "dialect/ops/Operator.h"

#include <string>
#include <vector>

namespace waiops {

struct Node {
  ops::Operator op;
  std::vector<std::string> in, out;

  // Set by step 6 of loading: indices into Listing::tensors. A node's results are consecutive.
  std::vector<int> operands;
  int firstResult = 0;
};

struct ListedTensor {
  std::string name;
  int64_t channels = 0;
  /// Set by step 8: one interval for each channel, or one for them all.
  std::vector<Interval> bounds;
};

/// Its lists of constants are views, of the file's contents or of the IR's attributes.
struct Listing {
  int64_t maxElements = ops::kDefaultMaxElements;
  std::vector<InputDeclaration> inputs;
  std::vector<ScalarDeclaration> scalars;
  std::vector<Node> nodes;
  std::vector<std::string> outputs;
  std::string meta; ///< A JSON object, or empty.

  // Set by step 6.
  std::vector<ListedTensor> tensors; ///< The inputs, and then each node's results.
  std::vector<int> outputTensors;
  std::vector<int> nextTensors; ///< For each state input.
  std::vector<int> likeInputs;  ///< Likewise.
};

} // namespace waiops
