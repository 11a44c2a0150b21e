// The flags that only `waiops compare` has. Internal.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace waiops::tools {

struct CompareOptions {
  std::vector<std::string> reference; ///< A device, "none", or .npy files; empty for "interp".
  std::string referenceTarget, referenceMode, referencePasses;
  std::optional<double> absolute, relative;

  uint64_t seed = 0;
  size_t iterations = 0; ///< 0 for the default.
  std::string values;

  std::string record, replay, dump;
  bool print = false;
  int64_t attempts = 300;
};

} // namespace waiops::tools
