// A command buffer that is recorded once, and may be submitted many times. Internal.
#pragma once

#include "runtime/vulkan/Hazards.h"
#include "runtime/vulkan/Memory.h"
#include "runtime/vulkan/Pipelines.h"

namespace waiops::vulkan {

/// Commands between begin() and end() keep their first failure, and end() gives it. Declare a
/// submission after what it uses: it waits for the device before it goes.
class Submission {
public:
  Submission(Device &device, Queue &queue, std::optional<std::chrono::milliseconds> timeout = {})
      : device(device), queue(queue), timeout(timeout), loopGuard(device, MemoryUse::Upload) {}
  ~Submission();

  /// Forgets what was recorded.
  Status begin();
  Status end();

  /// Copies and fills are not ordered against anything until fullBarrier().
  void copy(const Region &from, const Region &to, uint64_t bytes);
  void fill(const Region &region, uint32_t word);
  void fullBarrier();

  /// `bindings` index `buffers`. A barrier goes first if they conflict with an earlier dispatch's.
  void dispatch(const Pipeline &pipeline, std::span<const fb::Binding> bindings,
                std::span<const Region> buffers, const PlannedDispatch &planned);
  void computeBarrier();

  /// Makes room for `count` calls of timestamp(), each of which waits for all earlier commands.
  void reserveTimestamps(uint32_t count);
  void timestamp();
  /// The microseconds between each timestamp of the last run and the next.
  Result<std::vector<double>> intervals() const;

  Status submit();
  Status wait();
  Status run();

private:
  void barrier(VkPipelineStageFlags from, VkAccessFlags written, VkPipelineStageFlags to,
               VkAccessFlags accessed);
  Result<VkDescriptorSet> describe(const Layout &layout,
                                   std::span<const VkDescriptorBufferInfo> ranges);
  template <class T> bool note(const Result<T> &result);

  Device &device;
  Queue &queue;
  std::optional<std::chrono::milliseconds> timeout;
  BufferSet loopGuard; ///< Empty unless the driver has the quirk; see LoopGuard.h.
  Owned<VkFence> fence;
  std::vector<Owned<VkDescriptorPool>> descriptorPools;
  uint32_t setsLeft = 0;
  Owned<VkQueryPool> timestamps;
  uint32_t timestampCount = 0;
  Owned<VkCommandPool> commandPool;
  VkCommandBuffer commands = VK_NULL_HANDLE;
  Hazards hazards;
  Status recorded = ok();
  bool running = false;
};

} // namespace waiops::vulkan
