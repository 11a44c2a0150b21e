// The processor that runs this process. Internal.
#pragma once

#include "runtime/core/Target.h"

namespace waiops::cpu {

struct Processor {
  std::string name;
  Target target; ///< The best named one.
  std::string targetJson;
  uint64_t memoryBytes = 0;
};

/// Code::NoDevice if no target fits it.
Result<const Processor *> hostProcessor();

} // namespace waiops::cpu
