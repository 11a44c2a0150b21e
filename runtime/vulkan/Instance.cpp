#include "runtime/vulkan/Instance.h"

#include "runtime/vulkan/Policy.h"

#include <dlfcn.h>

namespace waiops::vulkan {
namespace {

constexpr const char *kValidationLayer = "VK_LAYER_KHRONOS_validation";
constexpr size_t kMaxMessageBytes = 8 << 10;
constexpr VkBool32 kOn = VK_TRUE, kOff = VK_FALSE;

constexpr VkLayerSettingEXT layerSetting(const char *name, const VkBool32 &value) {
  return {kValidationLayer, name, VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &value};
}

constexpr VkLayerSettingEXT kLayerSettings[] = {
    layerSetting("validate_sync", kOn),
    // Without this the layer overlooks what kernels read and write, and so every missing barrier.
    layerSetting("syncval_shader_accesses_heuristic", kOn),
    // Otherwise it falls silent on the eleventh message of a kind.
    layerSetting("enable_message_limit", kOff),
};

/// The loader unloads drivers with each instance. NVIDIA's takes more static thread-local storage
/// every time that it is loaded, and after some 30 instances a process can load it no more.
void keepDriversLoaded() {
  for (const char *driver : {"libGLX_nvidia.so.0", "libEGL_nvidia.so.0"})
    if (void *loaded = dlopen(driver, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE))
      dlclose(loaded);
}

} // namespace

Result<std::shared_ptr<Instance>> Instance::create(bool validate) {
  auto instance = std::make_shared<Instance>();
  WAIOPS_TRY(instance->vk.openLoader());
  WAIOPS_TRY(instance->open(validate));
  keepDriversLoaded();
  instance->findDevices();
  WAIOPS_TRY(instance->takeMessages());
  return instance;
}

Result<std::shared_ptr<Instance>> Instance::borrow(const ApplicationDevice &given) {
  if (given.apiVersion < VK_API_VERSION_1_1)
    return Failure{Code::Usage, "the instance's api_version must be Vulkan 1.1 or later"};
  auto instance = std::make_shared<Instance>();
  instance->abandon();
  instance->vk.GetInstanceProcAddr =
      reinterpret_cast<PFN_vkGetInstanceProcAddr>(given.getInstanceProcAddr);
  instance->handle = static_cast<VkInstance>(given.instance);
  instance->vk.find(instance->handle);
  instance->consider(static_cast<VkPhysicalDevice>(given.physicalDevice), given.apiVersion);
  if (instance->usable.empty())
    return Failure{Code::NoDevice, "the application's device cannot run target 'vulkan-base'"};
  return instance;
}

Instance::~Instance() {
  if (messenger)
    vk.DestroyDebugUtilsMessengerEXT(handle, messenger, nullptr);
  if (handle && !abandoned)
    vk.DestroyInstance(handle, nullptr);
}

Status Instance::open(bool validate) {
  auto extensionsOf = [&](const char *layer) {
    return enumerate<VkExtensionProperties>([&](uint32_t *count, auto *items) {
      return vk.EnumerateInstanceExtensionProperties(layer, count, items);
    });
  };
  VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                .pEngineName = "waiops",
                                .apiVersion = VK_API_VERSION_1_3};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                            .pApplicationInfo = &application};
  std::vector<const char *> extensions;
  if (hasExtension(extensionsOf(nullptr), VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME)) {
    extensions.push_back(VK_KHR_PORTABILITY_ENUMERATION_EXTENSION_NAME);
    info.flags |= VK_INSTANCE_CREATE_ENUMERATE_PORTABILITY_BIT_KHR;
  }

  // General messages are left out: they are the loader's, about other vendors' drivers.
  VkDebugUtilsMessengerCreateInfoEXT listener{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_WARNING_BIT_EXT |
                         VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT |
                     VK_DEBUG_UTILS_MESSAGE_TYPE_PERFORMANCE_BIT_EXT,
      .pfnUserCallback = hear,
      .pUserData = this};
  VkDebugUtilsMessengerCreateInfoEXT earlyListener = listener;
  VkLayerSettingsCreateInfoEXT settings{VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT, nullptr,
                                        std::size(kLayerSettings), kLayerSettings};
  auto synchronisation = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  VkValidationFeaturesEXT olderSettings{VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT, nullptr, 1,
                                        &synchronisation};
  if (validate) {
    info.enabledLayerCount = 1;
    info.ppEnabledLayerNames = &kValidationLayer;
    extensions.push_back(VK_EXT_DEBUG_UTILS_EXTENSION_NAME);
    chain(info, earlyListener);
    if (hasExtension(extensionsOf(kValidationLayer), VK_EXT_LAYER_SETTINGS_EXTENSION_NAME)) {
      // The extension is not named: older loaders refuse it, and the layer reads these anyway.
      chain(info, settings);
    } else {
      extensions.push_back(VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME);
      chain(info, olderSettings);
    }
  }
  info.enabledExtensionCount = extensions.size();
  info.ppEnabledExtensionNames = extensions.data();

  VkInstance created = VK_NULL_HANDLE;
  VkResult result = vk.CreateInstance(&info, nullptr, &created);
  if (Status status = check(result, "starting"); !status)
    return Failure{validate && result != VK_ERROR_INCOMPATIBLE_DRIVER ? Code::DeviceFailed
                                                                      : Code::NoDevice,
                   status.failure().message};
  handle = created;
  vk.find(handle);
  if (!validate)
    return ok();
  return check(vk.CreateDebugUtilsMessengerEXT(handle, &listener, nullptr, &messenger),
               "listening to the validation layer");
}

void Instance::findDevices() {
  auto list = [&](uint32_t *count, auto *items) {
    return vk.EnumeratePhysicalDevices(handle, count, items);
  };
  for (VkPhysicalDevice found : enumerate<VkPhysicalDevice>(list))
    consider(found, UINT32_MAX);
}

void Instance::consider(VkPhysicalDevice found, uint32_t apiVersion) {
  PhysicalDevice device{found, readCapabilities(vk, found, apiVersion)};
  device.quirks = applyQuirks(device.capabilities);
  if (isUsable(device.capabilities))
    usable.insert(std::ranges::upper_bound(usable, device.capabilities, isPreferred,
                                           &PhysicalDevice::capabilities),
                  device);
}

VkBool32 Instance::hear(VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                        const VkDebugUtilsMessengerCallbackDataEXT *data, void *self) noexcept {
  auto &instance = *static_cast<Instance *>(self);
  std::scoped_lock lock(instance.mutex);
  if (instance.messages.size() < kMaxMessageBytes)
    instance.messages.append(" [")
        .append(data->pMessageIdName ? data->pMessageIdName : "")
        .append("] ")
        .append(data->pMessage ? data->pMessage : "");
  return VK_FALSE;
}

Status Instance::takeMessages() {
  if (!validates())
    return ok();
  std::scoped_lock lock(mutex);
  if (messages.empty())
    return ok();
  return Failure{Code::DeviceFailed, "Vulkan validation:" + std::exchange(messages, {})};
}

} // namespace waiops::vulkan
