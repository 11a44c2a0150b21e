// Buffers, allocated together because a driver's allocations are slow and few. Internal.
#pragma once

#include "runtime/vulkan/Device.h"
#include "runtime/vulkan/Policy.h"

namespace waiops::vulkan {

/// Part of a buffer. `host` is null unless the host can reach it.
struct Region {
  VkBuffer buffer = VK_NULL_HANDLE;
  uint64_t bytes = 0;
  uint8_t *host = nullptr;
  uint64_t offsetBytes = 0; ///< Not 0 only in an application's buffer.

  std::span<uint8_t> mapped() const { return {host, bytes}; }
};

class BufferSet {
public:
  BufferSet(Device &device, MemoryUse use) : device(&device), use(use) {}

  /// Gives each buffer at least its size; one of size 0 does not exist. The old buffers are kept
  /// if they are large enough (when `exact`, if they are no larger either), and otherwise all their
  /// contents are lost. After a failure the set is empty.
  Status resize(std::span<const uint64_t> sizes, bool exact = false);
  void clear();

  /// Exactly as large as the last resize() asked.
  const Region &operator[](size_t index) const { return regions[index]; }
  const std::vector<Region> &all() const { return regions; }

  /// Must come between the device's writing to readback memory and the host's reading it.
  Status makeVisibleToHost() const;

private:
  struct Placement {
    size_t index;
    uint64_t offset;
  };

  Status allocate(std::span<const uint64_t> sizes);
  Status bindToNewBlock(std::span<const Placement> placements, uint64_t bytes, uint32_t type);

  Device *device;
  MemoryUse use;
  bool coherent = true;
  std::vector<Owned<VkDeviceMemory>> blocks;
  std::vector<Owned<VkBuffer>> buffers;
  std::vector<uint64_t> capacities;
  std::vector<Region> regions;
};

} // namespace waiops::vulkan
