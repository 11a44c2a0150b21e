// The host's processor as a device. Internal.
#pragma once

#include "runtime/core/Backend.h"

namespace waiops::cpu {

struct DeviceOptions {
  std::optional<Target> restriction;
  uint64_t threads = 0;        ///< 0 for one on each usable core.
  uint64_t maxBufferBytes = 0; ///< 0 for no limit but the host's memory.
};

Result<std::shared_ptr<Backend>> openBackend(const DeviceOptions &options);

} // namespace waiops::cpu
