// The Vulkan functions that the runtime calls, and the idioms of calling them. Internal.
#pragma once

#include "runtime/core/Status.h"
#include "runtime/vulkan/Headers.h"

#include <algorithm>
#include <span>
#include <vector>

// clang-format off
#define WAIOPS_GLOBAL_FUNCTIONS(X) \
  X(CreateInstance) X(EnumerateInstanceExtensionProperties)

#define WAIOPS_INSTANCE_FUNCTIONS(X) \
  X(DestroyInstance) X(EnumeratePhysicalDevices) X(EnumerateDeviceExtensionProperties) \
  X(CreateDebugUtilsMessengerEXT) X(DestroyDebugUtilsMessengerEXT) \
  X(GetPhysicalDeviceProperties) X(GetPhysicalDeviceProperties2) X(GetPhysicalDeviceFeatures2) \
  X(GetPhysicalDeviceMemoryProperties) X(GetPhysicalDeviceQueueFamilyProperties) \
  X(GetPhysicalDeviceCooperativeMatrixPropertiesKHR) \
  X(GetPhysicalDeviceCooperativeMatrixFlexibleDimensionsPropertiesNV) \
  X(CreateDevice) X(GetDeviceProcAddr)

#define WAIOPS_DEVICE_FUNCTIONS(X) \
  X(DestroyDevice) X(GetDeviceQueue) X(QueueSubmit) \
  X(CreateBuffer) X(DestroyBuffer) X(GetBufferMemoryRequirements) X(BindBufferMemory) \
  X(AllocateMemory) X(FreeMemory) X(MapMemory) X(InvalidateMappedMemoryRanges) \
  X(CreateShaderModule) X(DestroyShaderModule) X(CreateComputePipelines) X(DestroyPipeline) \
  X(CreatePipelineLayout) X(DestroyPipelineLayout) X(GetPipelineExecutableStatisticsKHR) \
  X(CreatePipelineCache) X(DestroyPipelineCache) X(GetPipelineCacheData) \
  X(CreateDescriptorSetLayout) X(DestroyDescriptorSetLayout) \
  X(CreateDescriptorPool) X(DestroyDescriptorPool) X(AllocateDescriptorSets) \
  X(UpdateDescriptorSets) \
  X(CreateCommandPool) X(DestroyCommandPool) X(ResetCommandPool) X(AllocateCommandBuffers) \
  X(BeginCommandBuffer) X(EndCommandBuffer) \
  X(CreateFence) X(DestroyFence) X(ResetFences) X(GetFenceStatus) X(WaitForFences) \
  X(CreateQueryPool) X(DestroyQueryPool) X(GetQueryPoolResults) \
  X(CmdBindPipeline) X(CmdBindDescriptorSets) X(CmdPushConstants) X(CmdDispatch) \
  X(CmdPipelineBarrier) X(CmdCopyBuffer) X(CmdFillBuffer) X(CmdResetQueryPool) X(CmdWriteTimestamp)
// clang-format on

namespace waiops::vulkan {

/// An extension's functions are null where it is absent.
#define WAIOPS_DECLARE(name) PFN_vk##name name = nullptr;
struct InstanceFunctions {
  WAIOPS_DECLARE(GetInstanceProcAddr)
  WAIOPS_GLOBAL_FUNCTIONS(WAIOPS_DECLARE)
  WAIOPS_INSTANCE_FUNCTIONS(WAIOPS_DECLARE)

  /// Opens the loader, and finds the functions that need no instance.
  Status openLoader();
  void find(VkInstance instance);
};

struct DeviceFunctions {
  WAIOPS_DEVICE_FUNCTIONS(WAIOPS_DECLARE)

  void find(const InstanceFunctions &instance, VkDevice device);
};
#undef WAIOPS_DECLARE

/// Running out of memory is Code::DeviceLimit, and any other error Code::DeviceFailed.
Status check(VkResult result, std::string_view doing);

/// Asks `list(&count, items)` twice, as Vulkan's enumerations want. Empty if either call fails.
template <class T, class List> std::vector<T> enumerate(List list, const T &blank = {}) {
  uint32_t count = 0;
  if (list(&count, static_cast<T *>(nullptr)) < VK_SUCCESS)
    return {};
  std::vector<T> items(count, blank);
  if (count != 0 && list(&count, items.data()) < VK_SUCCESS)
    return {};
  items.resize(count);
  return items;
}

/// Puts `link` into the pNext chain of `head`.
template <class Head, class Link> void chain(Head &head, Link &link) {
  link.pNext = const_cast<void *>(head.pNext);
  head.pNext = &link;
}

inline bool hasExtension(std::span<const VkExtensionProperties> list, std::string_view name) {
  return std::ranges::any_of(list, [&](const auto &one) { return name == one.extensionName; });
}

} // namespace waiops::vulkan
