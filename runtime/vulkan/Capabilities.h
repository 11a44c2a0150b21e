// A plain snapshot of a physical device. All policy is computed from it. Internal.
#pragma once

#include "runtime/core/Target.h"
#include "runtime/vulkan/Functions.h"

#include <array>

namespace waiops::vulkan {

struct Capabilities {
  std::string name, driverName, driverInfo;
  VkPhysicalDeviceType type = VK_PHYSICAL_DEVICE_TYPE_OTHER;
  uint32_t apiVersion = 0, vendorId = 0, deviceId = 0, driverId = 0, driverVersion = 0;
  std::array<uint8_t, VK_UUID_SIZE> cacheUuid = {};

  // These are read only from Vulkan 1.3 devices, since kernels that use them may be SPIR-V 1.6.
  bool int64 = false, int8 = false, packedDot = false;
  bool memoryModel = false;   ///< With device scope.
  bool fullSubgroups = false; ///< Of a size that a kernel may require.
  uint32_t subgroupSize = 0, minSubgroupSize = 0, maxSubgroupSize = 0, maxSubgroups = 0;
  std::vector<MatrixShape> matrices;
  std::vector<MatrixShape> matrixGranules; ///< Multiples of these need VK_NV_cooperative_matrix2.

  bool pipelineStatistics = false, portabilitySubset = false;
  uint32_t computeUnits = 0; ///< 0 where the driver does not say.
  uint64_t maxAllocationBytes = 0;
  VkPhysicalDeviceLimits limits = {};
  VkPhysicalDeviceMemoryProperties memory = {};
  std::vector<VkQueueFamilyProperties> queueFamilies;

  bool isSoftware() const { return type == VK_PHYSICAL_DEVICE_TYPE_CPU; }
};

/// Of a Vulkan 1.0 device, only the identity and the limits are read. Nothing past
/// `mostApiVersion` is used.
Capabilities readCapabilities(const InstanceFunctions &vk, VkPhysicalDevice device,
                              uint32_t mostApiVersion);

} // namespace waiops::vulkan
