// What every Vulkan layer does to find the one below it.
#pragma once

#include <vulkan/vk_layer.h>

namespace waiops::layers {

/// Takes this layer's link off the loader's chain.
template <class Link> auto takeLink(const void *chain, VkStructureType type) {
  const auto *found = static_cast<const Link *>(chain);
  while (found->sType != type || found->function != VK_LAYER_LINK_INFO)
    found = static_cast<const Link *>(found->pNext);
  auto *link = const_cast<Link *>(found);
  auto *own = link->u.pLayerInfo;
  link->u.pLayerInfo = own->pNext;
  return own;
}

// Every instance and device of a test has the same layers below this one. These are static, as two
// layers in one process must not share them.
static PFN_vkGetInstanceProcAddr nextInstanceProc;
static PFN_vkGetDeviceProcAddr nextDeviceProc;
static VkInstance lastInstance;

/// Joins the instance's chain, and gives the vkCreateInstance below.
static inline PFN_vkVoidFunction linkInstance(const VkInstanceCreateInfo *info) {
  nextInstanceProc = takeLink<VkLayerInstanceCreateInfo>(
                         info->pNext, VK_STRUCTURE_TYPE_LOADER_INSTANCE_CREATE_INFO)
                         ->pfnNextGetInstanceProcAddr;
  return nextInstanceProc(nullptr, "vkCreateInstance");
}

/// Joins the device's chain, and gives the vkCreateDevice below.
static inline PFN_vkVoidFunction linkDevice(const VkDeviceCreateInfo *info) {
  auto *link =
      takeLink<VkLayerDeviceCreateInfo>(info->pNext, VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO);
  nextDeviceProc = link->pfnNextGetDeviceProcAddr;
  return link->pfnNextGetInstanceProcAddr(lastInstance, "vkCreateDevice");
}

template <class Function> PFN_vkVoidFunction erased(Function *function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

} // namespace waiops::layers
