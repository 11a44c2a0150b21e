// `waiops verify`: the TOSA compliance verifier, on .npy files. Internal.
#pragma once

#include "tools/Console.h"

namespace waiops::tools {

struct VerifyOptions {
  std::string config; ///< A file, or the JSON itself.
  std::string name;
  std::string reference, result, bound;
};

Result<Exit> verifyFiles(const VerifyOptions &options);

} // namespace waiops::tools
