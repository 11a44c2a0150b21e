// An application that has its own Vulkan device, and that counts what the runtime does with it.
#pragma once

#include "runtime/vulkan/Headers.h"
#include "test/runtime/Harness.h"

#include <span>

namespace waiops::harness {

/// Of the calling thread, since they were last cleared.
struct Counts {
  int hostAllocations = 0; ///< By operator new, in the runtime or the test.
  int objects = 0;         ///< Buffers, memory, descriptors, pipelines and recordings.
  int submissions = 0, copies = 0;
  int dispatches = 0; ///< On the CPU: the jobs given to its threads, conversions among them.
};
Counts &counts();

class Application : public testing::Test {
protected:
  struct Buffer {
    VkBuffer handle = VK_NULL_HANDLE;
    VkDeviceMemory memory = VK_NULL_HANDLE;
    std::span<uint8_t> mapped;
  };

  void SetUp() override;
  void TearDown() override;

  Buffer createBuffer(size_t bytes);
  /// Submits a fill of the whole buffer, with no barrier, and does not wait.
  void submitFill(const Buffer &buffer, uint32_t word);

  waiops_vulkan_device objects = WAIOPS_INIT(waiops_vulkan_device);
  Device device;
  int locks = 0, unlocks = 0;

private:
  void createInstance();
  void createDevice();

  VkInstance instance = VK_NULL_HANDLE;
  VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  VkDevice logical = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
  VkCommandPool pool = VK_NULL_HANDLE;
  std::vector<Buffer> buffers;
};

} // namespace waiops::harness
