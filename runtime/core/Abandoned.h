// Whether a driver may still be at work for a device that could not be stopped. Internal.
#pragma once

#include <atomic>

namespace waiops {

/// See waiops_exit_is_safe().
inline std::atomic<bool> anyDeviceAbandoned = false;

} // namespace waiops
