// The compiler's part of a conformance run: load verdicts, the interpreter, and bundles. Internal.
#pragma once

#include "conformance/Case.h"
#include "runtime/core/Target.h"

namespace waiops::conformance {

struct PrepareOptions {
  /// None when the interpreter is itself the device, and so has nothing to be compared with.
  std::vector<Target> targets;
  std::vector<Mode> modes;
  std::string tileTable;
  bool checkBounds = false;
  bool optimise = true;
};

/// Fails if any line is not a vector.
Result<Cases> prepareCases(std::vector<VectorLine> lines, PrepareOptions options);

} // namespace waiops::conformance
