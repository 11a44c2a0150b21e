// The buffer of a tensor that stays on a Vulkan device. Internal.
#pragma once

#include "runtime/core/DeviceMemory.h"
#include "runtime/vulkan/Transfers.h"

namespace waiops::vulkan {

class TensorMemory final : public DeviceMemory {
public:
  /// `owned` is empty when the region is an application's.
  TensorMemory(Transfers &transfers, const Region &region, BufferSet owned)
      : DeviceMemory(region.bytes), region(region), transfers(transfers), owned(std::move(owned)) {}

  Status write(std::span<const uint8_t> from) override { return transfers.upload(from, region); }
  Status read(std::span<uint8_t> to) const override { return transfers.download(region, to); }

  const Region region;

private:
  Transfers &transfers;
  BufferSet owned;
};

} // namespace waiops::vulkan
