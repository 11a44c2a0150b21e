// An application's own Vulkan objects, as the C API receives them. Internal.
#pragma once

#include <cstdint>

namespace waiops::vulkan {

/// See waiops_vulkan_device.
struct ApplicationDevice {
  void (*getInstanceProcAddr)() = nullptr;
  void *instance = nullptr, *physicalDevice = nullptr, *device = nullptr, *queue = nullptr;
  uint32_t apiVersion = 0, queueFamily = 0;
  void (*lockQueue)(void *) = nullptr, (*unlockQueue)(void *) = nullptr;
  void *userData = nullptr;
};

struct ApplicationBuffer {
  uint64_t buffer = 0, offsetBytes = 0, bytes = 0;
};

} // namespace waiops::vulkan
