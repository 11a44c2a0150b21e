#include "test/runtime/Application.h"

#include <cstring>

#include <dlfcn.h>

namespace waiops::harness {
namespace {

PFN_vkGetInstanceProcAddr findInInstance = nullptr;
PFN_vkGetDeviceProcAddr findInDevice = nullptr;

#define VK(name) reinterpret_cast<PFN_vk##name>(findInInstance(instance, "vk" #name))

/// Stands in for one Vulkan function. `Line` keeps those of one signature apart.
template <class Function, int Line> struct Spy;
template <class Return, class... Arguments, int Line> struct Spy<Return (*)(Arguments...), Line> {
  static inline Return (*real)(Arguments...);
  static inline int Counts::*counter;

  static Return call(Arguments... arguments) {
    ++(counts().*counter);
    return real(arguments...);
  }

  static PFN_vkVoidFunction watch(PFN_vkVoidFunction found, int Counts::*field) {
    real = reinterpret_cast<decltype(real)>(found);
    counter = field;
    return reinterpret_cast<PFN_vkVoidFunction>(call);
  }
};

PFN_vkVoidFunction spyInDevice(VkDevice device, const char *name) {
  PFN_vkVoidFunction found = findInDevice(device, name);
#define WATCH(function, field)                                                                     \
  if (std::strcmp(name, "vk" #function) == 0)                                                      \
  return Spy<PFN_vk##function, __LINE__>::watch(found, field)
  WATCH(AllocateMemory, &Counts::objects);
  WATCH(CreateBuffer, &Counts::objects);
  WATCH(CreateFence, &Counts::objects);
  WATCH(CreateComputePipelines, &Counts::objects);
  WATCH(AllocateDescriptorSets, &Counts::objects);
  WATCH(BeginCommandBuffer, &Counts::objects);
  WATCH(QueueSubmit, &Counts::submissions);
  WATCH(CmdCopyBuffer, &Counts::copies);
  WATCH(CmdDispatch, &Counts::dispatches);
  return found;
}

PFN_vkVoidFunction spyInInstance(VkInstance instance, const char *name) {
  if (std::strcmp(name, "vkGetDeviceProcAddr") != 0)
    return findInInstance(instance, name);
  findInDevice = VK(GetDeviceProcAddr);
  return reinterpret_cast<PFN_vkVoidFunction>(spyInDevice);
}

VkBool32 fail(VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
              const VkDebugUtilsMessengerCallbackDataEXT *data, void *) {
  ADD_FAILURE() << data->pMessage;
  return VK_FALSE;
}

void succeed(VkResult result) {
  if (result != VK_SUCCESS)
    throw std::runtime_error("VkResult " + std::to_string(result));
}

} // namespace

Counts &counts() {
  thread_local Counts ofThread;
  return ofThread;
}

void Application::createInstance() {
  VkApplicationInfo about{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                          .apiVersion = VK_API_VERSION_1_1};
  const char *layer = "VK_LAYER_KHRONOS_validation", *extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  VkBool32 on = VK_TRUE;
  VkLayerSettingEXT settings[] = {
      {layer, "validate_sync", VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &on},
      {layer, "syncval_shader_accesses_heuristic", VK_LAYER_SETTING_TYPE_BOOL32_EXT, 1, &on}};
  VkLayerSettingsCreateInfoEXT chained{VK_STRUCTURE_TYPE_LAYER_SETTINGS_CREATE_INFO_EXT, nullptr, 2,
                                       settings};
  uint32_t validate = std::getenv("WAIOPS_VALIDATE") ? 1 : 0;
  VkInstanceCreateInfo info{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                            validate ? &chained : nullptr,
                            0,
                            &about,
                            validate,
                            &layer,
                            validate,
                            &extension};
  if (VK(CreateInstance)(&info, nullptr, &instance) != VK_SUCCESS)
    return;
  VkDebugUtilsMessengerCreateInfoEXT listener{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      .pfnUserCallback = fail};
  if (validate)
    succeed(VK(CreateDebugUtilsMessengerEXT)(instance, &listener, nullptr, &messenger));
  uint32_t count = 1;
  VK(EnumeratePhysicalDevices)(instance, &count, &physical);
}

void Application::createDevice() {
  uint32_t count = 16, &family = objects.queue_family;
  VkQueueFamilyProperties families[16];
  VK(GetPhysicalDeviceQueueFamilyProperties)(physical, &count, families);
  while (!(families[family].queueFlags & VK_QUEUE_COMPUTE_BIT))
    ++family;
  float priority = 1;
  VkDeviceQueueCreateInfo queues{
      VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, family, 1, &priority};
  VkDeviceCreateInfo info{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, nullptr, 0, 1, &queues};
  succeed(VK(CreateDevice)(physical, &info, nullptr, &logical));
  VK(GetDeviceQueue)(logical, family, 0, &queue);
  VkCommandPoolCreateInfo poolInfo{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, family};
  succeed(VK(CreateCommandPool)(logical, &poolInfo, nullptr, &pool));
}

void Application::SetUp() {
  if (void *loader = dlopen("libvulkan.so.1", RTLD_NOW)) {
    findInInstance =
        reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(loader, "vkGetInstanceProcAddr"));
    createInstance();
  }
  if (!physical)
    GTEST_SKIP() << "there is no Vulkan device";
  createDevice();
  objects.get_instance_proc_addr = reinterpret_cast<PFN_vkVoidFunction>(spyInInstance);
  objects.instance = instance;
  objects.physical_device = physical;
  objects.device = logical;
  objects.queue = queue;
  objects.api_version = VK_API_VERSION_1_1;
  objects.lock_queue = [](void *self) { ++static_cast<Application *>(self)->locks; };
  objects.unlock_queue = [](void *self) { ++static_cast<Application *>(self)->unlocks; };
  objects.user_data = this;
  waiops_device *wrapped = nullptr;
  ASSERT_OK(waiops_device_wrap_vulkan(&objects, nullptr, &wrapped));
  device = {wrapped, waiops_device_release};
}

// Under validation, whatever the runtime has left on the device is reported here.
void Application::TearDown() {
  device.reset();
  if (logical) {
    succeed(VK(DeviceWaitIdle)(logical));
    for (const Buffer &buffer : buffers) {
      VK(DestroyBuffer)(logical, buffer.handle, nullptr);
      VK(FreeMemory)(logical, buffer.memory, nullptr);
    }
    VK(DestroyCommandPool)(logical, pool, nullptr);
    VK(DestroyDevice)(logical, nullptr);
  }
  if (messenger)
    VK(DestroyDebugUtilsMessengerEXT)(instance, messenger, nullptr);
  if (instance)
    VK(DestroyInstance)(instance, nullptr);
}

Application::Buffer Application::createBuffer(size_t bytes) {
  Buffer &buffer = buffers.emplace_back();
  VkBufferCreateInfo info{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, bytes,
                          VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  succeed(VK(CreateBuffer)(logical, &info, nullptr, &buffer.handle));
  VkMemoryRequirements needs;
  VK(GetBufferMemoryRequirements)(logical, buffer.handle, &needs);
  VkPhysicalDeviceMemoryProperties memory;
  VK(GetPhysicalDeviceMemoryProperties)(physical, &memory);
  // Vulkan promises a coherent type for every buffer.
  uint32_t type = 0;
  while (!(needs.memoryTypeBits >> type & 1) ||
         !(memory.memoryTypes[type].propertyFlags & VK_MEMORY_PROPERTY_HOST_COHERENT_BIT))
    ++type;
  VkMemoryAllocateInfo block{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type};
  succeed(VK(AllocateMemory)(logical, &block, nullptr, &buffer.memory));
  succeed(VK(BindBufferMemory)(logical, buffer.handle, buffer.memory, 0));
  void *host = nullptr;
  succeed(VK(MapMemory)(logical, buffer.memory, 0, VK_WHOLE_SIZE, 0, &host));
  buffer.mapped = {static_cast<uint8_t *>(host), bytes};
  return buffer;
}

void Application::submitFill(const Buffer &buffer, uint32_t word) {
  VkCommandBufferAllocateInfo wanted{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool,
                                     VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  succeed(VK(AllocateCommandBuffers)(logical, &wanted, &commands));
  VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  succeed(VK(BeginCommandBuffer)(commands, &begin));
  VK(CmdFillBuffer)(commands, buffer.handle, 0, VK_WHOLE_SIZE, word);
  succeed(VK(EndCommandBuffer)(commands));
  VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                    .commandBufferCount = 1,
                    .pCommandBuffers = &commands};
  succeed(VK(QueueSubmit)(queue, 1, &info, VK_NULL_HANDLE));
}

} // namespace waiops::harness

// The program is linked with --wrap, which leaves other libraries and the sanitisers their own.
extern "C" void *__real__Znwm(size_t bytes);
extern "C" void *__wrap__Znwm(size_t bytes) {
  ++waiops::harness::counts().hostAllocations;
  return __real__Znwm(bytes);
}

// cpu::ThreadPool::run(), by the name that test/runtime/CMakeLists.txt gives.
using PoolRun = void(void *pool, uint32_t items, uint32_t seats, const void *work);
extern "C" PoolRun realPoolRun __asm__("__real_" WAIOPS_POOL_RUN);
extern "C" PoolRun countedPoolRun __asm__("__wrap_" WAIOPS_POOL_RUN);
void countedPoolRun(void *pool, uint32_t items, uint32_t seats, const void *work) {
  ++waiops::harness::counts().dispatches;
  realPoolRun(pool, items, seats, work);
}
