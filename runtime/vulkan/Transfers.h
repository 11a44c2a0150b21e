// Copies between the host and a device's memory, outside any decode. Internal.
#pragma once

#include "runtime/vulkan/Submission.h"

namespace waiops::vulkan {

/// Each call waits for the device. The bytes go in pieces, through staging memory that is kept for
/// the next call: a driver takes far longer to allocate it than to fill it. Thread-safe.
class Transfers {
public:
  explicit Transfers(Device &device) : device(device) {}

  /// Fills the rest of the region with zeros.
  Status upload(std::span<const uint8_t> from, const Region &to);
  Status download(const Region &from, std::span<uint8_t> to);

private:
  struct Staging {
    explicit Staging(Device &device)
        : up(device, MemoryUse::Upload), down(device, MemoryUse::Readback),
          submission(device, device.anyQueue()) {}

    Status copy(const Region &from, const Region &to);

    BufferSet up, down;
    Submission submission;
  };

  std::unique_ptr<Staging> take();
  /// Only after success, as work that failed may still be using it.
  void keep(std::unique_ptr<Staging> staging);

  Device &device;
  std::mutex mutex;
  std::vector<std::unique_ptr<Staging>> idle;
};

} // namespace waiops::vulkan
