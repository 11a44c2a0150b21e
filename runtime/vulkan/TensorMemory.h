// The buffer of a tensor that stays on a Vulkan device. Internal.
#pragma once

#include "runtime/core/DeviceMemory.h"
#include "runtime/vulkan/Submission.h"

namespace waiops::vulkan {

class TensorMemory final : public DeviceMemory {
public:
  /// `owned` is empty when the region is an application's.
  TensorMemory(Device &device, const Region &region, BufferSet owned)
      : DeviceMemory(region.bytes), region(region), device(device), owned(std::move(owned)) {}

  Status write(std::span<const uint8_t> from) override { return upload(device, from, region); }
  Status read(std::span<uint8_t> to) const override { return download(device, region, to); }

  const Region region;

private:
  Device &device;
  BufferSet owned;
};

} // namespace waiops::vulkan
