// Every choice that depends on the device, as a function of its snapshot. Internal.
#pragma once

#include "runtime/core/Backend.h"
#include "runtime/vulkan/Capabilities.h"

namespace waiops::vulkan {

/// Whether the device can run `vulkan-base`.
bool isUsable(const Capabilities &device);

DeviceKind kindOf(const Capabilities &device);

/// Hardware, best kind first; then software drivers, newest first.
bool isPreferred(const Capabilities &device, const Capabilities &other);

/// All that the device offers. A target has room for one matrix shape and one subgroup size, so
/// where the device has several, these are the ones that `wanted` asks for.
Target offeredTarget(const Capabilities &device, const Target &wanted);
/// With the matrices and subgroups of vulkan-matrix, where the device has them.
Target offeredTarget(const Capabilities &device);

/// As missingFrom().
std::string deviceLacks(const Capabilities &device, const Target &wanted);

/// The device must be usable.
const Target &bestNamedTarget(const Capabilities &device);

uint32_t computeUnitsOf(const Capabilities &device);

std::optional<uint32_t> chooseQueueFamily(const Capabilities &device);

enum class MemoryUse { Device, Upload, Readback };

/// `allowedTypes` has a bit for each memory type, as in VkMemoryRequirements.
std::optional<uint32_t> chooseMemoryType(const Capabilities &device, MemoryUse use,
                                         uint32_t allowedTypes = ~0U);

uint64_t deviceMemoryBytes(const Capabilities &device);

struct Grid {
  uint32_t x = 0, y = 0;
};

/// At least `workgroups`, and fewer than `y` more. Empty if the device's grid is too small.
std::optional<Grid> foldGrid(const Capabilities &device, uint32_t workgroups);

} // namespace waiops::vulkan
