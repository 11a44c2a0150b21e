// A Vulkan instance, its usable devices, and what the validation layer has said. Internal.
#pragma once

#include "runtime/vulkan/ApplicationDevice.h"
#include "runtime/vulkan/Quirks.h"

#include <atomic>
#include <memory>
#include <mutex>

namespace waiops::vulkan {

struct PhysicalDevice {
  VkPhysicalDevice handle;
  Capabilities capabilities; ///< With the quirks applied.
  Quirks quirks;
};

class Instance {
public:
  /// Code::NoDevice where there is no loader or no driver.
  static Result<std::shared_ptr<Instance>> create(bool validate);
  /// The application's, which is never destroyed, with only its device.
  static Result<std::shared_ptr<Instance>> borrow(const ApplicationDevice &given);
  Instance() = default;
  ~Instance();

  const InstanceFunctions &functions() const { return vk; }
  /// Best first.
  const std::vector<PhysicalDevice> &devices() const { return usable; }

  bool validates() const { return messenger != VK_NULL_HANDLE; }
  /// Fails with the validation layer's messages since the last call, from any thread.
  Status takeMessages();

  /// Leaves the instance to the process's end, because one of its devices could not be stopped.
  void abandon() { abandoned = true; }

private:
  Status open(bool validate);
  void findDevices();
  void consider(VkPhysicalDevice found, uint32_t apiVersion);
  static VKAPI_ATTR VkBool32 VKAPI_CALL hear(VkDebugUtilsMessageSeverityFlagBitsEXT,
                                             VkDebugUtilsMessageTypeFlagsEXT,
                                             const VkDebugUtilsMessengerCallbackDataEXT *data,
                                             void *self) noexcept;

  InstanceFunctions vk;
  VkInstance handle = VK_NULL_HANDLE;
  VkDebugUtilsMessengerEXT messenger = VK_NULL_HANDLE;
  std::vector<PhysicalDevice> usable;
  std::atomic<bool> abandoned = false;
  std::mutex mutex;
  std::string messages;
};

} // namespace waiops::vulkan
