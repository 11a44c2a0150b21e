// Runs a network in floating point: the yardstick for everything that import measures. Internal.
#pragma once

#include "dialect/import/real/Network.h"

#include <map>

namespace waiops::importer {

/// One tensor for each input of a network, with shapes that it accepts.
using Sample = std::vector<RealTensor>;
using Operands = std::vector<const RealTensor *>;

RealTensor evaluate(const Layer &layer, const Operands &operands);

/// Calls `visit(layer's index, operands, result)` for each layer, the inputs too, and holds each
/// result only for as long as it is needed.
void evaluate(const Network &network, const Sample &sample,
              const std::function<void(int, const Operands &, const RealTensor &)> &visit);

/// The result of every layer.
std::vector<RealTensor> evaluateAll(const Network &network, const Sample &sample);

/// For some layers, what each makes of its operand in place of its own result.
using Replacements = std::map<int, std::function<RealTensor(const RealTensor &)>>;

/// The network's outputs with those, where without them its layers give `results`.
std::vector<RealTensor> evaluateChanged(const Network &network,
                                        const std::vector<RealTensor> &results,
                                        const Replacements &replacements);

/// How far tensors are from what they should be.
struct Deviation {
  double signal = 0, noise = 0; ///< Sums of squares.
  double count = 0, largest = 0;

  void add(const RealTensor &expected, const RealTensor &actual);
  double noiseRatio() const;
  double snr() const; ///< In dB; infinite if nothing differs.
  double rms() const;
};

} // namespace waiops::importer
