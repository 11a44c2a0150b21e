// Runs a quantised network on the interpreter, and holds it against the real one. Internal.
#pragma once

#include "dialect/import/quantise/Quantiser.h"

namespace waiops::importer {

/// For each sample, the real result of every layer.
using Reference = std::vector<std::vector<RealTensor>>;

struct Measurement {
  std::vector<Deviation> outputs;
  std::map<int, Deviation> layers;      ///< Of those that have a tensor of their own in the graph.
  std::vector<RealTensor> firstOutputs; ///< What the graph made of the first sample.

  /// The greatest of the outputs' ratios of noise to signal.
  double noiseRatio() const;
};

Result<Measurement> measure(const Subject &subject, const QuantisedNetwork &quantised,
                            const Reference &reference, const Progress &progress);

} // namespace waiops::importer
