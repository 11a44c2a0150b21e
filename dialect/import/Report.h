// What an import chose, and how far the graph is from the model. Internal.
#pragma once

#include "dialect/import/quantise/Quantiser.h"

namespace waiops::importer {

struct Report {
  struct Step {
    std::string name, op; ///< Of the model's node.
    std::string tensor;   ///< Its result in the graph.
    Deviation deviation;
    std::optional<Width> width; ///< With `products`, for a sum of products.
    double products = 0;
    std::string form; ///< For the caller to fill in, as only the compiler knows it.
  };
  struct Edge {
    Port port;
    Encoding encoding;
    // The rest is for outputs. The tensors are those of the first sample.
    Deviation deviation;
    RealTensor expected, actual;
  };

  std::string model;
  std::vector<std::string> notes;
  std::string measuredOn;
  std::vector<Edge> inputs, outputs;
  std::vector<Step> steps;

  std::string toText() const;
  /// One page that needs no other file.
  std::string toHtml() const;
};

} // namespace waiops::importer
