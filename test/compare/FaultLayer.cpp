// A Vulkan layer that stands for a driver with a bug: it alters kernels on their way to the real
// one. $PLANTED_FAULT says how:
//
//   constant FROM TO [BESIDE]   in kernels that also have the constant BESIDE, if it is given
//   opcode FROM TO [BESIDE]

#include "test/faults/LayerChain.h"

#include <cstdlib>
#include <sstream>
#include <string_view>
#include <vector>

using namespace waiops::layers;

namespace {

void plant(std::vector<uint32_t> &code) {
  constexpr uint32_t kHeaderWords = 5, kOpConstant = 43, kValueWord = 3;
  const char *fault = std::getenv("PLANTED_FAULT");
  std::istringstream words(fault ? fault : "");
  std::string kind;
  uint32_t from = 0, to = 0, beside = 0;
  words >> kind >> from >> to;
  bool applies = !(words >> beside);

  std::vector<uint32_t> altered = code;
  for (size_t at = kHeaderWords; at < code.size(); at += code[at] >> 16) {
    uint32_t opcode = code[at] & 0xffff;
    if (kind == "opcode" && opcode == from)
      altered[at] += to - from;
    if (opcode != kOpConstant)
      continue;
    applies = applies || code[at + kValueWord] == beside;
    if (kind == "constant" && code[at + kValueWord] == from)
      altered[at + kValueWord] = to;
  }
  if (applies)
    code = altered;
}

VkResult createInstance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                        VkInstance *instance) {
  auto next = reinterpret_cast<PFN_vkCreateInstance>(linkInstance(info));
  VkResult result = next(info, allocator, instance);
  lastInstance = *instance;
  return result;
}

VkResult createDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                      const VkAllocationCallbacks *allocator, VkDevice *device) {
  auto next = reinterpret_cast<PFN_vkCreateDevice>(linkDevice(info));
  return next(physical, info, allocator, device);
}

VkResult createShaderModule(VkDevice device, const VkShaderModuleCreateInfo *info,
                            const VkAllocationCallbacks *allocator, VkShaderModule *module) {
  size_t words = info->codeSize / sizeof(uint32_t);
  std::vector<uint32_t> code(info->pCode, info->pCode + words);
  plant(code);
  VkShaderModuleCreateInfo altered = *info;
  altered.pCode = code.data();
  auto next =
      reinterpret_cast<PFN_vkCreateShaderModule>(nextDeviceProc(device, "vkCreateShaderModule"));
  return next(device, &altered, allocator, module);
}

PFN_vkVoidFunction deviceProc(VkDevice device, const char *name) {
  if (name == std::string_view("vkGetDeviceProcAddr"))
    return erased(deviceProc);
  if (name == std::string_view("vkCreateShaderModule"))
    return erased(createShaderModule);
  return nextDeviceProc(device, name);
}

PFN_vkVoidFunction instanceProc(VkInstance instance, const char *name) {
  if (name == std::string_view("vkGetInstanceProcAddr"))
    return erased(instanceProc);
  if (name == std::string_view("vkCreateInstance"))
    return erased(createInstance);
  if (name == std::string_view("vkCreateDevice"))
    return erased(createDevice);
  return nextInstanceProc ? nextInstanceProc(instance, name) : nullptr;
}

} // namespace

VkResult vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct) {
  pVersionStruct->loaderLayerInterfaceVersion = 2;
  pVersionStruct->pfnGetInstanceProcAddr = instanceProc;
  pVersionStruct->pfnGetDeviceProcAddr = deviceProc;
  return VK_SUCCESS;
}
