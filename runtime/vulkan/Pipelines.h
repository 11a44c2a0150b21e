// Compute pipelines: shared by every model on a device, and built when first needed. Internal.
#pragma once

#include "runtime/core/Backend.h"
#include "runtime/vulkan/Device.h"

#include <map>

namespace waiops::vulkan {

struct Layout {
  Owned<VkDescriptorSetLayout> set;
  Owned<VkPipelineLayout> pipeline;
};

struct Pipeline {
  const Layout *layout = nullptr;
  Owned<VkPipeline> handle; ///< Null until Pipelines::build().

private:
  friend class Pipelines;
  fb::KernelT kernel; ///< Its code is dropped once it is built.
  uint64_t lastUse = 0;
  std::mutex mutex;
  std::atomic<bool> built = false;
};

/// Thread-safe.
class Pipelines {
public:
  explicit Pipelines(Device &device) : device(device) {}
  ~Pipelines();
  /// With an empty `cacheDirectory`, nothing is kept on disk.
  Status open(const std::string &cacheDirectory);

  /// The device's one pipeline for this code, which may not be built yet.
  std::shared_ptr<Pipeline> find(const fb::KernelT &kernel, size_t bindings);
  /// Builds those that are not built, on every core.
  Status build(std::vector<Pipeline *> wanted);

  KernelStatistics statistics(const Pipeline &pipeline) const;

private:
  Status createLayout(uint32_t bindings);
  Status buildOne(Pipeline &pipeline);
  void forgetOldest();

  Device &device;
  std::vector<Layout> layouts; ///< By the number of the kernel's own bindings.
  Owned<VkPipelineCache> cache;
  std::string cachePath;
  size_t cacheBytesRead = 0;

  std::mutex mutex;
  std::map<std::string, std::shared_ptr<Pipeline>> known;
  uint64_t uses = 0;
};

} // namespace waiops::vulkan
