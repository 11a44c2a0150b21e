#include "runtime/vulkan/Policy.h"

#include "runtime/vulkan/Quirks.h"

#include <thread>

namespace waiops::vulkan {
namespace {

bool hasMatrix(const Capabilities &device, const MatrixShape &shape) {
  return std::ranges::find(device.matrices, shape) != device.matrices.end() ||
         std::ranges::any_of(device.matrixGranules, [&](const MatrixShape &granule) {
           return shape.rows % granule.rows == 0 && shape.columns % granule.columns == 0 &&
                  shape.depth % granule.depth == 0;
         });
}

int asLimit(uint64_t value) { return static_cast<int>(std::min<uint64_t>(value, 1 << 30)); }

/// How well a memory type suits a use; negative if it cannot serve.
int suitability(VkMemoryPropertyFlags flags, MemoryUse use) {
  constexpr VkMemoryPropertyFlags kOrdinary =
      VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT | VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT |
      VK_MEMORY_PROPERTY_HOST_COHERENT_BIT | VK_MEMORY_PROPERTY_HOST_CACHED_BIT;
  if (flags & ~kOrdinary)
    return -1;
  int local = (flags & VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT) != 0;
  int visible = (flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT) != 0;
  int coherent = (flags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT) != 0;
  int cached = (flags & VK_MEMORY_PROPERTY_HOST_CACHED_BIT) != 0;
  switch (use) {
  case MemoryUse::Device: // The part of a GPU's memory that the host can see is often small.
    return 2 * local + (1 - visible);
  case MemoryUse::Upload:
    return visible && coherent ? 2 * (1 - local) + cached : -1;
  case MemoryUse::Readback: // Reading uncached memory is tens of times slower.
    return visible ? 4 * cached + 2 * (1 - local) + coherent : -1;
  }
  return -1;
}

} // namespace

bool isUsable(const Capabilities &device) {
  return device.apiVersion >= VK_API_VERSION_1_1 && chooseQueueFamily(device) &&
         device.limits.maxPerStageDescriptorStorageBuffers >= kMaxBindings &&
         deviceLacks(device, namedTargets().front()).empty();
}

DeviceKind kindOf(const Capabilities &device) {
  switch (device.type) {
  case VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU:
    return DeviceKind::DiscreteGpu;
  case VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU:
    return DeviceKind::IntegratedGpu;
  case VK_PHYSICAL_DEVICE_TYPE_CPU:
    return DeviceKind::Software;
  default:
    return DeviceKind::OtherGpu;
  }
}

bool isPreferred(const Capabilities &device, const Capabilities &other) {
  if (!device.isSoftware() || !other.isSoftware())
    return kindOf(device) < kindOf(other);
  return std::pair(device.apiVersion, driverRelease(device)) >
         std::pair(other.apiVersion, driverRelease(other));
}

Target offeredTarget(const Capabilities &device, const Target &wanted) {
  Target target{.name = device.name,
                .int64 = device.int64,
                .int8 = device.int8,
                .packedDot = device.packedDot,
                .sharedBytes = asLimit(device.limits.maxComputeSharedMemorySize),
                .workgroupInvocations =
                    asLimit(std::min(device.limits.maxComputeWorkGroupInvocations,
                                     device.limits.maxComputeWorkGroupSize[0]))};
  if (!device.fullSubgroups)
    return target;

  auto size = static_cast<uint32_t>(wanted.subgroupSize);
  if (size < device.minSubgroupSize || size > device.maxSubgroupSize)
    size = device.subgroupSize;
  target.subgroupSize = static_cast<int>(size);
  if (wanted.subgroupSize != 0)
    target.workgroupInvocations =
        std::min(target.workgroupInvocations, asLimit(uint64_t{size} * device.maxSubgroups));
  if (device.memoryModel && device.int8 && !device.matrices.empty())
    target.matrix = wanted.matrix && hasMatrix(device, *wanted.matrix) ? *wanted.matrix
                                                                       : device.matrices.front();
  return target;
}

Target offeredTarget(const Capabilities &device) {
  return offeredTarget(device, *parseTarget("vulkan-matrix"));
}

std::string deviceLacks(const Capabilities &device, const Target &wanted) {
  return missingFrom(offeredTarget(device, wanted), wanted);
}

const Target &bestNamedTarget(const Capabilities &device) {
  const Target *best = &namedTargets().front();
  for (const Target &target : namedTargets())
    if (deviceLacks(device, target).empty())
      best = &target;
  return *best;
}

uint32_t computeUnitsOf(const Capabilities &device) {
  if (device.computeUnits != 0)
    return device.computeUnits;
  if (device.isSoftware())
    return std::max(std::thread::hardware_concurrency(), 1U);
  // Kernels make a few persistent workgroups for each. Too many cost little; too few idle the GPU.
  return device.type == VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU ? 64 : 16;
}

std::optional<uint32_t> chooseQueueFamily(const Capabilities &device) {
  // On NVIDIA, workgroups from a graphics queue get only half of a multiprocessor's shared memory.
  std::optional<uint32_t> withGraphics;
  for (uint32_t family = 0; family < device.queueFamilies.size(); ++family) {
    VkQueueFlags flags = device.queueFamilies[family].queueFlags;
    if (!(flags & VK_QUEUE_COMPUTE_BIT))
      continue;
    if (!(flags & VK_QUEUE_GRAPHICS_BIT))
      return family;
    withGraphics = withGraphics.value_or(family);
  }
  return withGraphics;
}

std::optional<uint32_t> chooseMemoryType(const Capabilities &device, MemoryUse use,
                                         uint32_t allowedTypes) {
  std::optional<uint32_t> best;
  int bestScore = -1;
  for (uint32_t type = 0; type < device.memory.memoryTypeCount; ++type) {
    int score = suitability(device.memory.memoryTypes[type].propertyFlags, use);
    if ((allowedTypes >> type & 1) && score > bestScore) {
      best = type;
      bestScore = score;
    }
  }
  return best;
}

uint64_t deviceMemoryBytes(const Capabilities &device) {
  std::optional<uint32_t> type = chooseMemoryType(device, MemoryUse::Device);
  return type ? device.memory.memoryHeaps[device.memory.memoryTypes[*type].heapIndex].size : 0;
}

std::optional<Grid> foldGrid(const Capabilities &device, uint32_t workgroups) {
  auto divideUp = [&](uint64_t by) { return static_cast<uint32_t>((workgroups + by - 1) / by); };
  uint32_t y = std::max(divideUp(device.limits.maxComputeWorkGroupCount[0]), 1U);
  if (y > device.limits.maxComputeWorkGroupCount[1])
    return std::nullopt;
  return Grid{divideUp(y), y};
}

} // namespace waiops::vulkan
