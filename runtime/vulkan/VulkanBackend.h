// The Vulkan back end's front door. Internal; free of Vulkan's headers.
#pragma once

#include "runtime/core/Backend.h"
#include "runtime/vulkan/ApplicationDevice.h"

namespace waiops::vulkan {

class Instance;

struct DeviceDescription {
  DeviceKind kind = DeviceKind::OtherGpu;
  std::string name, driver, bestTarget, targetJson, quirks;
  uint64_t memoryBytes = 0;
  uint32_t computeUnits = 0;
};

struct DeviceOptions {
  std::optional<Target> restriction;
  std::string cacheDirectory;
  uint64_t maxBufferBytes = 0;
};

/// The machine's Vulkan devices, best first. There may be none.
class DeviceList {
public:
  static Result<DeviceList> find(bool validate);

  const std::vector<DeviceDescription> &descriptions() const { return described; }
  Result<std::shared_ptr<Backend>> open(size_t index, const DeviceOptions &options) const;
  /// Fails with the validation layer's messages that no other call has given.
  Status takeMessages() const;

private:
  std::shared_ptr<Instance> instance;
  std::vector<DeviceDescription> described;
  std::string whyNone = "no driver offers a device with Vulkan 1.1 and compute queues";
};

/// With no restriction in the options, the application is taken to have enabled no feature.
Result<std::shared_ptr<Backend>> borrowDevice(const ApplicationDevice &given,
                                              DeviceOptions options);

/// For a device from borrowDevice(). Moves `placement` to count from the start of the result.
Result<std::shared_ptr<DeviceMemory>> wrapBuffer(Backend &backend, const ApplicationBuffer &given,
                                                 ElementType type, Placement &placement);

} // namespace waiops::vulkan
