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

template <class Function> PFN_vkVoidFunction erased(Function *function) {
  return reinterpret_cast<PFN_vkVoidFunction>(function);
}

} // namespace waiops::layers
