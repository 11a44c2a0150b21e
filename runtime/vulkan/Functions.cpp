#include "runtime/vulkan/Functions.h"

#include "runtime/core/Text.h"

#include <dlfcn.h>

namespace waiops::vulkan {

#define WAIOPS_FIND(name) name = reinterpret_cast<PFN_vk##name>(lookUp("vk" #name));

Status InstanceFunctions::openLoader() {
  // Never closed: drivers leave threads and exit handlers behind.
  void *loader = dlopen("libvulkan.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!loader)
    return Failure{Code::NoDevice, joinText("there is no Vulkan loader (", dlerror(), ")")};
  GetInstanceProcAddr =
      reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(loader, "vkGetInstanceProcAddr"));
  if (!GetInstanceProcAddr)
    return Failure{Code::NoDevice, "libvulkan.so.1 is not a Vulkan loader"};
  auto lookUp = [&](const char *name) { return GetInstanceProcAddr(nullptr, name); };
  WAIOPS_GLOBAL_FUNCTIONS(WAIOPS_FIND)
  return ok();
}

void InstanceFunctions::find(VkInstance instance) {
  auto lookUp = [&](const char *name) { return GetInstanceProcAddr(instance, name); };
  WAIOPS_INSTANCE_FUNCTIONS(WAIOPS_FIND)
}

void DeviceFunctions::find(const InstanceFunctions &instance, VkDevice device) {
  auto lookUp = [&](const char *name) { return instance.GetDeviceProcAddr(device, name); };
  WAIOPS_DEVICE_FUNCTIONS(WAIOPS_FIND)
}

Status check(VkResult result, std::string_view doing) {
  auto fail = [&](Code code, std::string_view why) {
    return Failure{code, joinText("Vulkan failed in ", doing, ": ", why, " (VkResult ",
                                  static_cast<int>(result), ")")};
  };
  switch (result) {
  case VK_SUCCESS:
    return ok();
  case VK_ERROR_OUT_OF_HOST_MEMORY:
    return fail(Code::DeviceLimit, "the host is out of memory");
  case VK_ERROR_OUT_OF_DEVICE_MEMORY:
  case VK_ERROR_TOO_MANY_OBJECTS:
    return fail(Code::DeviceLimit, "the device is out of memory");
  case VK_ERROR_DEVICE_LOST:
    return fail(Code::DeviceFailed, "the device was lost");
  case VK_ERROR_INCOMPATIBLE_DRIVER:
    return fail(Code::DeviceFailed, "no driver is installed that can be loaded");
  case VK_ERROR_LAYER_NOT_PRESENT:
    return fail(Code::DeviceFailed,
                "the validation layer cannot be loaded; VK_LOADER_DEBUG=error says why");
  default:
    return fail(Code::DeviceFailed, "the driver gave an error");
  }
}

} // namespace waiops::vulkan
