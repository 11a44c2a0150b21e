// A vector that is ready for a device: loaded, interpreted and compiled. Internal.
#pragma once

#include "conformance/Vector.h"
#include "runtime/core/Mode.h"

#include <functional>

namespace waiops::conformance {

/// A result that is not the expected one, or a failure to get any.
struct Problem {
  std::optional<Code> error; ///< Empty for a mismatch.
  std::string where;         ///< Such as "load", or "mode wide, variant vulkan-dot".
  std::string message;
};

/// One mode of a vector, for one target.
struct Build {
  size_t target = 0; ///< Its place among those that the vector was compiled for.
  Mode mode = Mode::Default;
  /// Empty for the interpreter.
  Result<std::vector<uint8_t>> bundle = std::vector<uint8_t>();
  std::vector<std::string> forms; ///< Of each operator that an output needs.
  int64_t limbOperators = 0;      ///< How many of them split their operands into limbs.
};

struct Case {
  /// A refusal whose site the file leaves open has the interpreter's.
  Vector vector;
  std::vector<Problem> problems; ///< Those of the loader and the interpreter.
  std::vector<Build> builds;
};

/// Cases that are made when they are asked for, by any number of threads at once.
struct Cases {
  std::vector<std::string> ids;
  std::function<Result<Case>(size_t)> make;
};

} // namespace waiops::conformance
