// Outputs that something else computed, such as the float model, as the reference. Internal.
#pragma once

#include "conformance/compare/Comparison.h"
#include "host/files/Quantisation.h"
#include "host/run/Interface.h"

namespace waiops::compare {

struct ExpectedFile {
  std::string path;
  size_t output = 0;
  Elements values;
  host::Quantisation quantisation; ///< Of the output, for a file of real values.
  bool float32 = false;            ///< Whether the file stores that type.

  Result<Comparison> compare(const host::Array &actual, Tolerance tolerance) const;
};

/// Takes "[NAME=]FILE.npy" for some of the outputs.
Result<std::vector<ExpectedFile>> readExpectedFiles(std::span<const std::string> arguments,
                                                    const host::Interface &interface, bool hwc);

} // namespace waiops::compare
