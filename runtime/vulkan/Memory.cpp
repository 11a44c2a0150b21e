#include "runtime/vulkan/Memory.h"

#include "runtime/core/Plan.h"
#include "runtime/core/Text.h"

namespace waiops::vulkan {
namespace {

/// Starts each buffer on a line of any device's cache.
constexpr uint64_t kLeastAlignment = 256;

Failure tooMuch(std::string_view what, uint64_t bytes, std::string_view limit, uint64_t most) {
  return {Code::DeviceLimit,
          joinText(what, bytes, " bytes are needed, and the device's ", limit, " is ", most)};
}

} // namespace

Status BufferSet::resize(std::span<const uint64_t> sizes, bool exact) {
  auto serves = [&](uint64_t capacity, uint64_t size) {
    return exact ? capacity == size : capacity >= size;
  };
  if (!std::ranges::equal(capacities, sizes, serves)) {
    clear();
    if (Status status = allocate(sizes); !status) {
      clear();
      return status;
    }
    capacities.assign(sizes.begin(), sizes.end());
  }
  for (size_t index = 0; index < sizes.size(); ++index)
    regions[index].bytes = sizes[index];
  return ok();
}

void BufferSet::clear() {
  regions.clear();
  capacities.clear();
  buffers.clear();
  blocks.clear();
}

Status BufferSet::allocate(std::span<const uint64_t> sizes) {
  const DeviceFunctions &vk = device->vk;
  const Capabilities &capabilities = device->capabilities;
  uint64_t maxBufferBytes = std::min<uint64_t>(capabilities.limits.maxStorageBufferRange,
                                               capabilities.maxAllocationBytes);
  regions.resize(sizes.size());
  std::vector<VkMemoryRequirements> needs(sizes.size());
  uint32_t allowedTypes = ~0U;
  uint64_t total = 0;
  for (size_t index = 0; index < sizes.size(); ++index) {
    if (sizes[index] == 0)
      continue;
    if (sizes[index] > maxBufferBytes)
      return tooMuch("in one buffer ", sizes[index], "limit", maxBufferBytes);
    VkBufferCreateInfo info{.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                            .size = sizes[index],
                            .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT |
                                     VK_BUFFER_USAGE_TRANSFER_SRC_BIT |
                                     VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    WAIOPS_ASSIGN(buffers.emplace_back(),
                  device->create(vk.CreateBuffer, vk.DestroyBuffer, info, "creating a buffer"));
    regions[index].buffer = buffers.back().get();
    vk.GetBufferMemoryRequirements(device->handle, regions[index].buffer, &needs[index]);
    allowedTypes &= needs[index].memoryTypeBits;
    total += needs[index].size;
  }

  std::optional<uint32_t> type = chooseMemoryType(capabilities, use, allowedTypes);
  if (!type)
    return Failure{Code::DeviceFailed, "the device has no type of memory that suits a buffer"};
  const VkMemoryType &memoryType = capabilities.memory.memoryTypes[*type];
  coherent = memoryType.propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  if (uint64_t heap = capabilities.memory.memoryHeaps[memoryType.heapIndex].size; total > heap)
    return tooMuch("in all ", total, "memory", heap);

  std::vector<Placement> placements;
  uint64_t end = 0;
  for (size_t index = 0; index < sizes.size(); ++index) {
    if (sizes[index] == 0)
      continue;
    uint64_t offset = roundUp(end, std::max(needs[index].alignment, kLeastAlignment));
    if (offset + needs[index].size > capabilities.maxAllocationBytes) {
      WAIOPS_TRY(bindToNewBlock(std::exchange(placements, {}), end, *type));
      offset = 0;
    }
    placements.push_back({index, offset});
    end = offset + needs[index].size;
  }
  return bindToNewBlock(placements, end, *type);
}

Status BufferSet::bindToNewBlock(std::span<const Placement> placements, uint64_t bytes,
                                 uint32_t type) {
  if (placements.empty())
    return ok();
  const DeviceFunctions &vk = device->vk;
  VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, bytes, type};
  WAIOPS_ASSIGN(blocks.emplace_back(), device->create(vk.AllocateMemory, vk.FreeMemory, info,
                                                      joinText("allocating ", bytes, " bytes")));
  VkDeviceMemory block = blocks.back().get();
  void *host = nullptr;
  if (use != MemoryUse::Device)
    WAIOPS_TRY(
        check(vk.MapMemory(device->handle, block, 0, VK_WHOLE_SIZE, 0, &host), "mapping memory"));
  for (auto [index, offset] : placements) {
    WAIOPS_TRY(check(vk.BindBufferMemory(device->handle, regions[index].buffer, block, offset),
                     "binding memory"));
    regions[index].host = host ? static_cast<uint8_t *>(host) + offset : nullptr;
  }
  return ok();
}

Status BufferSet::makeVisibleToHost() const {
  if (coherent)
    return ok();
  for (const auto &block : blocks) {
    VkMappedMemoryRange range{VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, nullptr, block.get(), 0,
                              VK_WHOLE_SIZE};
    WAIOPS_TRY(check(device->vk.InvalidateMappedMemoryRanges(device->handle, 1, &range),
                     "reading memory back"));
  }
  return ok();
}

} // namespace waiops::vulkan
