// The flags of `waiops verify`. Internal.
#pragma once

#include <string>

namespace waiops::tools {

struct VerifyOptions {
  std::string config; ///< A file, or the JSON itself.
  std::string name;
  std::string reference, result, bound;
};

} // namespace waiops::tools
