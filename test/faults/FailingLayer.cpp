// The hooks are made from the runtime's own lists of functions, so none can be overlooked.
#include "test/faults/FailingLayer.h"

#include "runtime/vulkan/Functions.h"
#include "test/faults/LayerChain.h"

#include <chrono>
#include <fstream>
#include <map>
#include <mutex>
#include <sstream>

namespace waiops::layers {
namespace {

using Clock = std::chrono::steady_clock;

template <size_t Size> struct Name {
  constexpr Name(const char (&given)[Size]) { std::copy_n(given, Size, text); }
  constexpr std::string_view view() const { return text; }
  char text[Size]{};
};

bool isWait(std::string_view call) {
  return call == "vkWaitForFences" || call == "vkGetFenceStatus";
}

bool mayLoseDevice(std::string_view call) {
  return isWait(call) || call == "vkQueueSubmit" || call == "vkGetQueryPoolResults" ||
         call == "vkCreateDevice";
}

/// Its mutex is held by whoever uses it.
struct State {
  State() {
    const char *given = std::getenv("FAILING_CALL");
    std::istringstream words(given ? given : "none 0");
    std::string name;
    words >> name >> countdown;
    fault = Fault(std::ranges::find(kFaultNames, name) - kFaultNames);
  }

  ~State() {
    if (const char *path = std::getenv("FAILING_LEDGER"))
      std::ofstream(path) << R"({"failed_call": ")" << (ledger.failedCall ? ledger.failedCall : "")
                          << R"(", "live_objects": )" << ledger.liveObjects
                          << R"(, "most_live_objects": )" << ledger.mostLiveObjects
                          << R"(, "misuses": )" << ledger.misuses << R"(, "submissions": )"
                          << ledger.submissions << R"(, "most_workgroups": )"
                          << ledger.mostWorkgroups << R"(, "longest_us": )"
                          << ledger.longestMicroseconds << "}\n";
  }

  /// Counts a call that the fault could befall. With `lasting`, it befalls all after the Nth too.
  bool strikes(const char *call, bool lasting) {
    if (--countdown == 0)
      ledger.failedCall = call;
    return lasting ? countdown <= 0 : countdown == 0;
  }

  bool isStuck() const { return fault == Fault::Timeout && countdown <= 0; }

  VkResult failureOf(const char *call) {
    if (fault == Fault::DeviceLost && mayLoseDevice(call) && strikes(call, false)) {
      lost = call != std::string_view("vkCreateDevice");
      return VK_ERROR_DEVICE_LOST;
    }
    if (call == std::string_view("vkCreateDevice"))
      lost = false; // The runtime gives a lost device no more work, so this is about the new one.
    if (lost && mayLoseDevice(call))
      return VK_ERROR_DEVICE_LOST;
    if (fault == Fault::HostMemory && strikes(call, false))
      return VK_ERROR_OUT_OF_HOST_MEMORY;
    if (fault == Fault::DeviceMemory && strikes(call, true))
      return VK_ERROR_OUT_OF_DEVICE_MEMORY;
    if (fault == Fault::Timeout && call == std::string_view("vkWaitForFences") &&
        strikes(call, true))
      return VK_TIMEOUT;
    return isStuck() && isWait(call) ? VK_NOT_READY : VK_SUCCESS;
  }

  void noteEnd(VkFence fence) {
    if (auto running = submitted.extract(fence))
      ledger.longestMicroseconds =
          std::max<int64_t>(ledger.longestMicroseconds,
                            (Clock::now() - running.mapped()) / std::chrono::microseconds(1));
  }

  std::mutex mutex;
  Fault fault = Fault::None;
  int64_t countdown = 0;
  bool lost = false;
  Ledger ledger;
  std::map<VkFence, Clock::time_point> submitted; ///< Those whose end nobody has been told of.
  std::map<VkCommandBuffer, int64_t> workgroups;
} state;

VkDevice lastDevice;

/// Keeps the ledger, after a call that succeeded.
template <Name name, class... Arguments> void note(Arguments... given) {
  constexpr std::string_view call = name.view();
  std::tuple arguments(given...);
  Ledger &ledger = state.ledger;
  if constexpr (call.starts_with("vkCreate") || call == "vkAllocateMemory") {
    ledger.mostLiveObjects = std::max(ledger.mostLiveObjects, ++ledger.liveObjects);
  } else if constexpr (call.starts_with("vkDestroy") || call == "vkFreeMemory") {
    --ledger.liveObjects;
    ledger.misuses += state.isStuck();
  } else if constexpr (call == "vkQueueSubmit") {
    ++ledger.submissions;
    VkCommandBuffer commands = *std::get<2>(arguments)->pCommandBuffers;
    ledger.mostWorkgroups = std::max(ledger.mostWorkgroups, state.workgroups[commands]);
    state.submitted[std::get<3>(arguments)] = Clock::now();
  } else if constexpr (call == "vkWaitForFences") {
    for (VkFence fence : std::span(std::get<2>(arguments), std::get<1>(arguments)))
      state.noteEnd(fence);
  } else if constexpr (call == "vkGetFenceStatus") {
    state.noteEnd(std::get<1>(arguments));
  } else if constexpr (call == "vkResetFences") {
    ledger.misuses += state.submitted.contains(*std::get<2>(arguments));
  } else if constexpr (call == "vkBeginCommandBuffer") {
    state.workgroups[std::get<0>(arguments)] = 0;
  } else if constexpr (call == "vkCmdDispatch") {
    state.workgroups[std::get<0>(arguments)] +=
        int64_t{std::get<1>(arguments)} * std::get<2>(arguments);
  }

  if constexpr (call == "vkDestroyFence")
    ledger.misuses += state.submitted.erase(std::get<1>(arguments));
  if constexpr (call == "vkCreateDevice")
    lastDevice = *std::get<3>(arguments);
  if constexpr (call == "vkDestroyDevice")
    state.lost = false;
}

/// A lost device runs nothing more, and the real one must not either.
void loseDevice() {
  reinterpret_cast<PFN_vkDeviceWaitIdle>(nextDeviceProc(lastDevice, "vkDeviceWaitIdle"))(
      lastDevice);
  state.submitted.clear();
}

template <Name name, class Function> struct Hook;

template <Name name, class Returned, class... Arguments>
struct Hook<name, Returned (*)(Arguments...)> {
  static inline Returned (*next)(Arguments...) = nullptr;

  static PFN_vkVoidFunction over(PFN_vkVoidFunction below) {
    next = reinterpret_cast<decltype(next)>(below);
    return below ? erased(call) : nullptr;
  }

  static Returned call(Arguments... arguments) {
    std::unique_lock lock(state.mutex);
    if constexpr (std::is_same_v<Returned, VkResult>) {
      if (VkResult failure = state.failureOf(name.text); failure != VK_SUCCESS) {
        if (state.lost && !state.submitted.empty())
          loseDevice();
        return failure;
      }
      lock.unlock();
      VkResult result = next(arguments...);
      lock.lock();
      if (result == VK_SUCCESS)
        note<name>(arguments...);
      return result;
    } else {
      note<name>(arguments...);
      bool dropped = name.view() == "vkCmdDispatch" && state.fault >= Fault::WrongResult &&
                     state.strikes(name.text, state.fault == Fault::WrongResults);
      lock.unlock();
      return dropped ? Returned() : next(arguments...);
    }
  }
};

#define HOOK(name) Hook<"vk" #name, PFN_vk##name>

VkResult createInstance(const VkInstanceCreateInfo *info, const VkAllocationCallbacks *allocator,
                        VkInstance *instance) {
  HOOK(CreateInstance)::over(linkInstance(info));
  VkResult result = HOOK(CreateInstance)::call(info, allocator, instance);
  lastInstance = *instance;
  return result;
}

VkResult createDevice(VkPhysicalDevice physical, const VkDeviceCreateInfo *info,
                      const VkAllocationCallbacks *allocator, VkDevice *device) {
  HOOK(CreateDevice)::over(linkDevice(info));
  return HOOK(CreateDevice)::call(physical, info, allocator, device);
}

#define HOOK_IF_NAMED(name)                                                                        \
  if (wanted == "vk" #name)                                                                        \
    return HOOK(name)::over(below);

PFN_vkVoidFunction deviceProc(VkDevice device, const char *name) {
  std::string_view wanted = name;
  if (wanted == "vkGetDeviceProcAddr")
    return erased(deviceProc);
  PFN_vkVoidFunction below = nextDeviceProc(device, name);
  WAIOPS_DEVICE_FUNCTIONS(HOOK_IF_NAMED)
  return below;
}

PFN_vkVoidFunction instanceProc(VkInstance instance, const char *name) {
  std::string_view wanted = name;
  if (wanted == "vkGetInstanceProcAddr")
    return erased(instanceProc);
  if (wanted == "vkGetDeviceProcAddr")
    return erased(deviceProc);
  if (wanted == "vkCreateInstance")
    return erased(createInstance);
  if (wanted == "vkCreateDevice")
    return erased(createDevice);
  PFN_vkVoidFunction below = nextInstanceProc ? nextInstanceProc(instance, name) : nullptr;
  WAIOPS_INSTANCE_FUNCTIONS(HOOK_IF_NAMED)
  return below;
}

void arm(Fault fault, int64_t nth) {
  std::scoped_lock lock(state.mutex);
  state.fault = fault;
  state.countdown = nth;
  state.ledger.failedCall = nullptr;
}

Ledger ledger() {
  std::scoped_lock lock(state.mutex);
  return state.ledger;
}

} // namespace

extern "C" __attribute__((visibility("default"))) const Controls failingLayerControls{arm, ledger};

} // namespace waiops::layers

__attribute__((visibility("default"))) VkResult
vkNegotiateLoaderLayerInterfaceVersion(VkNegotiateLayerInterface *pVersionStruct) {
  pVersionStruct->loaderLayerInterfaceVersion = 2;
  pVersionStruct->pfnGetInstanceProcAddr = waiops::layers::instanceProc;
  pVersionStruct->pfnGetDeviceProcAddr = waiops::layers::deviceProc;
  return VK_SUCCESS;
}
