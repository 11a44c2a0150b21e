// The verifier's entry in C++: from a caller's tensors and config to a verdict. Internal.
#pragma once

#include "conformance/verify/Config.h"

namespace waiops::verify {

struct Verdict {
  bool compliant;
  std::string message; ///< One line.
};

/// A failure means that nothing was judged. Any of the pointers may be null.
Result<Verdict> judge(const tosa_tensor_t *reference, const tosa_tensor_t *bound,
                      const tosa_tensor_t *result, std::optional<std::string_view> configJson);

} // namespace waiops::verify
