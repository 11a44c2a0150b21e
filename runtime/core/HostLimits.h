// How much of the machine this process may use. Internal.
#pragma once

#include <cstdint>
#include <string>

namespace waiops {

struct HostLimits {
  uint64_t memoryBytes = UINT64_MAX;
  uint64_t cores = UINT32_MAX; ///< The quota of processor time, rounded up.
};

/// The least that the process's cgroups, of version 1 or 2, and their ancestors allow. `root` is
/// put before /proc and /sys.
HostLimits cgroupLimits(const std::string &root = "");

/// The same, with no more memory than the machine has. It is read once.
const HostLimits &hostLimits();

/// The cores that the process may run on, and has the time for; at least 1.
uint32_t usableCores();

} // namespace waiops
