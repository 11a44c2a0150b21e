// A logical device, its queues, and ownership of the objects made on it. Internal.
#pragma once

#include "runtime/vulkan/ApplicationDevice.h"
#include "runtime/vulkan/Instance.h"

#include <chrono>
#include <deque>
#include <functional>

namespace waiops::vulkan {

class Device;

template <class T> using Destroy = void(VKAPI_PTR *)(VkDevice, T, const VkAllocationCallbacks *);
template <class T, class Info>
using Create = VkResult(VKAPI_PTR *)(VkDevice, const Info *, const VkAllocationCallbacks *, T *);

template <class T> struct Destroyer {
  Device *device = nullptr;
  Destroy<T> destroy = nullptr;
  void operator()(T object) const;
};

/// A Vulkan object. Its device must outlive it.
template <class T> using Owned = std::unique_ptr<std::remove_pointer_t<T>, Destroyer<T>>;

struct Queue {
  VkQueue handle = VK_NULL_HANDLE;
  std::mutex mutex;
};

/// Thread-safe.
class Device {
public:
  Device(std::shared_ptr<Instance> instance, const PhysicalDevice &physical);
  ~Device();
  /// Enables what `target` implies and no more, so that validation catches a kernel that strays.
  Status open(const Target &target);
  /// In place of open(). The application has enabled what the target implies.
  Status borrow(const ApplicationDevice &given);
  bool isBorrowed() const { return application.has_value(); }

  template <class T, class Info>
  Result<Owned<T>> create(Create<T, Info> make, Destroy<T> destroy, const Info &info,
                          std::string_view doing) {
    T object = VK_NULL_HANDLE;
    WAIOPS_TRY(check(make(handle, &info, nullptr, &object), doing));
    return Owned<T>(object, {this, destroy});
  }

  /// The queues in turn, so that one session's barriers do not hold up another's work.
  Queue &nextQueue() { return queues[turn++ % queues.size()]; }
  /// For work that is done once.
  Queue &anyQueue() { return queues.back(); }
  /// Only after checkUsable(), which also forgets the fence if it was once overdue.
  Status submit(Queue &queue, VkCommandBuffer commands, VkFence fence);
  Status wait(VkFence fence, std::optional<std::chrono::milliseconds> timeout);

  /// Fails once the device is lost, and while it still runs work that timed out.
  Status checkUsable();
  bool isLost();
  bool hasOverdueWork();
  /// Work that timed out may still touch any object, so while it runs, destroying them is put off.
  template <class T> void putOffDestroying(T object, Destroy<T> destroy) noexcept {
    try {
      std::scoped_lock lock(mutex);
      putOff.emplace_back([=, this] { destroy(handle, object, nullptr); });
    } catch (const std::bad_alloc &) {
      return; // Leaking it is all that is left.
    }
  }

  const std::shared_ptr<Instance> instance;
  Capabilities capabilities;
  const Quirks quirks;
  uint32_t queueFamily;
  DeviceFunctions vk;
  VkDevice handle = VK_NULL_HANDLE;

private:
  Status noteLoss(VkResult result, std::string_view doing);

  VkPhysicalDevice physical;
  std::optional<ApplicationDevice> application;
  std::deque<Queue> queues;
  std::atomic<size_t> turn = 0;
  std::atomic<bool> lost = false;
  std::mutex mutex;
  std::vector<VkFence> overdue;
  std::vector<std::function<void()>> putOff;
};

template <class T> void Destroyer<T>::operator()(T object) const {
  if (!device->hasOverdueWork())
    return destroy(device->handle, object, nullptr);
  device->putOffDestroying(object, destroy);
}

} // namespace waiops::vulkan
