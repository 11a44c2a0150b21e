#include "runtime/vulkan/Device.h"

#include "runtime/core/Abandoned.h"
#include "runtime/core/Text.h"
#include "runtime/vulkan/Policy.h"

namespace waiops::vulkan {
namespace {

using namespace std::chrono_literals;

constexpr uint32_t kMaxQueues = 4;

/// Waking from a blocking wait takes some 30 us, which only a short decode would notice.
constexpr auto kPollTime = 2ms;

/// For work whose wait failed, before the device and all that is on it are leaked.
constexpr auto kLastWait = 2s;

/// The chain of features, and the extensions, that a target implies.
struct Enabled {
  Enabled(const Capabilities &device, const Target &target) {
    if (device.portabilitySubset)
      extensions.push_back("VK_KHR_portability_subset");
    if (device.apiVersion < VK_API_VERSION_1_3)
      return;
    chain(all, v12);
    chain(all, v13);
    all.features.shaderInt64 = target.int64;
    v12.shaderInt8 = target.int8;
    v13.shaderIntegerDotProduct = target.packedDot;
    v13.subgroupSizeControl = v13.computeFullSubgroups = target.subgroupSize != 0;
    if (target.matrix) {
      v12.vulkanMemoryModel = v12.vulkanMemoryModelDeviceScope = VK_TRUE;
      add(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME, matrix);
    }
    if (target.matrix && !device.matrixGranules.empty())
      add(VK_NV_COOPERATIVE_MATRIX_2_EXTENSION_NAME, flexible);
    if (device.pipelineStatistics)
      add(VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME, statistics);
  }
  Enabled(const Enabled &) = delete;

  template <class Features> void add(const char *extension, Features &features) {
    extensions.push_back(extension);
    chain(all, features);
  }

  std::vector<const char *> extensions;
  VkPhysicalDeviceFeatures2 all{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  VkPhysicalDeviceVulkan12Features v12{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES};
  VkPhysicalDeviceVulkan13Features v13{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_3_FEATURES};
  VkPhysicalDeviceCooperativeMatrixFeaturesKHR matrix{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR,
      .cooperativeMatrix = VK_TRUE};
  VkPhysicalDeviceCooperativeMatrix2FeaturesNV flexible{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_2_FEATURES_NV,
      .cooperativeMatrixFlexibleDimensions = VK_TRUE};
  VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR statistics{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR,
      .pipelineExecutableInfo = VK_TRUE};
};

} // namespace

Device::Device(std::shared_ptr<Instance> instance, const PhysicalDevice &physical)
    : instance(std::move(instance)), capabilities(physical.capabilities), quirks(physical.quirks),
      queueFamily(*chooseQueueFamily(capabilities)), physical(physical.handle) {}

Device::~Device() {
  if (hasOverdueWork())
    (void)vk.WaitForFences(handle, overdue.size(), overdue.data(), VK_TRUE,
                           std::chrono::nanoseconds(kLastWait).count());
  if (hasOverdueWork()) {
    instance->abandon();
    anyDeviceAbandoned = true;
  } else if (handle && !application) {
    vk.DestroyDevice(handle, nullptr);
  }
}

Status Device::open(const Target &target) {
  std::vector<float> priorities(
      std::min(capabilities.queueFamilies[queueFamily].queueCount, kMaxQueues), 1.0F);
  VkDeviceQueueCreateInfo queueInfo{.sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO,
                                    .queueFamilyIndex = queueFamily,
                                    .queueCount = static_cast<uint32_t>(priorities.size()),
                                    .pQueuePriorities = priorities.data()};
  Enabled enabled(capabilities, target);
  VkDeviceCreateInfo info{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                          .pNext = &enabled.all,
                          .queueCreateInfoCount = 1,
                          .pQueueCreateInfos = &queueInfo,
                          .enabledExtensionCount = static_cast<uint32_t>(enabled.extensions.size()),
                          .ppEnabledExtensionNames = enabled.extensions.data()};
  VkDevice created = VK_NULL_HANDLE;
  WAIOPS_TRY(check(instance->functions().CreateDevice(physical, &info, nullptr, &created),
                   "opening the device"));
  handle = created;
  vk.find(instance->functions(), handle);
  for (uint32_t index = 0; index < priorities.size(); ++index)
    vk.GetDeviceQueue(handle, queueFamily, index, &queues.emplace_back().handle);
  return instance->takeMessages();
}

Status Device::borrow(const ApplicationDevice &given) {
  const auto &families = capabilities.queueFamilies;
  if (given.queueFamily >= families.size() ||
      !(families[given.queueFamily].queueFlags & VK_QUEUE_COMPUTE_BIT))
    return Failure{Code::Usage,
                   joinText("the device has no compute queues of family ", given.queueFamily)};
  application = given;
  queueFamily = given.queueFamily;
  capabilities.pipelineStatistics = false; // The application is not asked to enable them.
  handle = static_cast<VkDevice>(given.device);
  vk.find(instance->functions(), handle);
  queues.emplace_back().handle = static_cast<VkQueue>(given.queue);
  return ok();
}

Status Device::noteLoss(VkResult result, std::string_view doing) {
  if (result == VK_ERROR_DEVICE_LOST)
    lost = true;
  return check(result, doing);
}

Status Device::submit(Queue &queue, VkCommandBuffer commands, VkFence fence) {
  WAIOPS_TRY(check(vk.ResetFences(handle, 1, &fence), "resetting a fence"));
  VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                    .commandBufferCount = 1,
                    .pCommandBuffers = &commands};
  std::scoped_lock lock(queue.mutex);
  bool shared = application && application->lockQueue;
  if (shared)
    application->lockQueue(application->userData);
  VkResult result = vk.QueueSubmit(queue.handle, 1, &info, fence);
  if (shared)
    application->unlockQueue(application->userData);
  return noteLoss(result, "submitting work");
}

Status Device::wait(VkFence fence, std::optional<std::chrono::milliseconds> timeout) {
  VkResult result = VK_NOT_READY;
  // A software driver needs the core that polling would take.
  if (!capabilities.isSoftware()) {
    auto until = std::chrono::steady_clock::now() + kPollTime;
    do
      result = vk.GetFenceStatus(handle, fence);
    while (result == VK_NOT_READY && std::chrono::steady_clock::now() < until);
  }
  std::chrono::milliseconds limit = timeout.value_or(capabilities.isSoftware() ? 60min : 1min);
  if (result == VK_NOT_READY)
    result = vk.WaitForFences(handle, 1, &fence, VK_TRUE, std::chrono::nanoseconds(limit).count());
  if (result == VK_SUCCESS)
    return instance->takeMessages();

  if (result != VK_ERROR_DEVICE_LOST) {
    std::scoped_lock lock(mutex);
    overdue.push_back(fence);
  }
  if (result == VK_TIMEOUT)
    return Failure{Code::DeviceFailed,
                   joinText("the device did not finish within ", limit.count(), " ms")};
  return noteLoss(result, "waiting for the device");
}

Status Device::checkUsable() {
  if (isLost())
    return Failure{Code::DeviceFailed, "the device was lost; open it again"};
  if (hasOverdueWork())
    return Failure{Code::DeviceFailed, "the device is still busy with work that timed out"};
  return ok();
}

bool Device::isLost() {
  hasOverdueWork(); // which may find that it is
  return lost;
}

bool Device::hasOverdueWork() {
  std::scoped_lock lock(mutex);
  std::erase_if(overdue, [&](VkFence fence) {
    // Any other error says nothing of the work.
    VkResult status = vk.GetFenceStatus(handle, fence);
    if (status == VK_ERROR_DEVICE_LOST)
      lost = true;
    return status == VK_SUCCESS || status == VK_ERROR_DEVICE_LOST;
  });
  if (!overdue.empty())
    return true;
  for (const auto &destroy : putOff)
    destroy();
  putOff.clear();
  return false;
}

} // namespace waiops::vulkan
