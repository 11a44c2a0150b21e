// From an ONNX model to a network of real numbers. Internal.
#pragma once

#include "dialect/import/onnx/Model.h"

namespace waiops::importer::onnx {

struct Rule;
using Rules = std::map<std::string, Rule, std::less<>>;

/// For ONNX's own operators.
const Rules &standardRules();

struct ReadOptions {
  const Rules *rules = nullptr; ///< The standard ones, unless given.
  bool channelsLast = false;    ///< Whether to try that layout of the inputs first.
  /// For inputs with symbolic dimensions: a sample's shape, by the input's name.
  std::map<std::string, Dims> sampleDims;
  /// The height and the width to assume where no sample says.
  std::array<int64_t, 2> sides{256, 256};
  Limits limits;
};

/// An Unsupported or TooLarge failure has a line for each node that cannot be imported.
Result<Network> readNetwork(const Model &model, const ReadOptions &options);

} // namespace waiops::importer::onnx
