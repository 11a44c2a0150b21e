// Known defects of drivers. A quirk only ever takes something away. Internal.
#pragma once

#include "runtime/vulkan/Capabilities.h"

namespace waiops::vulkan {

struct Quirks {
  /// The driver silently ends a kernel's loops after 65,535 iterations in all. See LoopGuard.h.
  bool loopLimit = false;
  std::string notes; ///< For the user, one a line.
};

/// Turns off, in `device`, what its driver advertises and gets wrong.
Quirks applyQuirks(Capabilities &device);

/// The first "MAJOR.MINOR" in the driver's description. Old lavapipe gives its version only there.
std::pair<int, int> driverRelease(const Capabilities &device);

} // namespace waiops::vulkan
