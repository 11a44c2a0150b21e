// Tries work in a child process first, for a parser that has no limits of its own. Internal.
#pragma once

#include "runtime/core/Status.h"

#include <cstdint>
#include <functional>

namespace waiops::importer {

struct TrialLimits {
  int64_t memoryBytes, stackBytes, cpuMilliseconds;
};

/// Whether `work` returns within the limits. It forks, so no other thread may be running.
Result<bool> endsWithin(const TrialLimits &limits, const std::function<void()> &work);

} // namespace waiops::importer
