// The C API's contexts and devices.
#include "runtime/api/Boundary.h"
#include "runtime/core/Abandoned.h"
#include "runtime/core/HostLimits.h"
#include "runtime/core/Text.h"
#include "runtime/cpu/CpuBackend.h"
#include "runtime/cpu/Processor.h"

#include <cstdlib>

using namespace waiops;
using namespace waiops::api;

static_assert(WAIOPS_DEVICE_SOFTWARE == static_cast<int>(DeviceKind::Software));

static bool environmentAsksForValidation() {
  const char *value = std::getenv("WAIOPS_VALIDATE");
  return value && *value && std::string_view(value) != "0";
}

static Result<vulkan::DeviceOptions> vulkanOptionsFrom(const waiops_device_options *options) {
  WAIOPS_ASSIGN(auto given, readStruct(options));
  vulkan::DeviceOptions own{.cacheDirectory = given.cache_directory ? given.cache_directory : "",
                            .maxBufferBytes = given.max_buffer_bytes};
  if (given.target) {
    WAIOPS_ASSIGN(own.restriction, parseTarget(given.target));
  }
  return own;
}

waiops_status waiops_context_create(const waiops_context_options *options,
                                    waiops_context **context) {
  return makeHandle(context, {}, [&]() -> Result<waiops_context> {
    WAIOPS_ASSIGN(auto given, readStruct(options));
    WAIOPS_ASSIGN(auto devices,
                  vulkan::DeviceList::find(given.validate || environmentAsksForValidation()));
    return waiops_context{std::move(devices)};
  });
}

void waiops_context_release(waiops_context *context) { delete context; }

waiops_status waiops_context_check(const waiops_context *context) {
  return guard({context}, [&] { return context->devices.takeMessages(); });
}

size_t waiops_context_device_count(const waiops_context *context) {
  return context ? context->devices.descriptions().size() : 0;
}

waiops_status waiops_context_device_info(const waiops_context *context, size_t index,
                                         waiops_device_info *info) {
  return guard({context, info}, [&]() -> Status {
    WAIOPS_TRY(checkIndex(index, waiops_context_device_count(context), "device"));
    const vulkan::DeviceDescription &device = context->devices.descriptions()[index];
    return writeStruct(info, {.kind = static_cast<waiops_device_kind>(device.kind),
                              .name = device.name.c_str(),
                              .driver = device.driver.c_str(),
                              .best_target = device.bestTarget.c_str(),
                              .target_json = device.targetJson.c_str(),
                              .quirks = device.quirks.c_str(),
                              .memory_bytes = device.memoryBytes,
                              .compute_units = device.computeUnits});
  });
}

waiops_status waiops_device_open(waiops_context *context, size_t index,
                                 const waiops_device_options *options, waiops_device **device) {
  return makeHandle(device, {context}, [&]() -> Result<waiops_device> {
    WAIOPS_ASSIGN(auto own, vulkanOptionsFrom(options));
    WAIOPS_ASSIGN(auto backend, context->devices.open(index, own));
    return waiops_device{backend, toJson(backend->target())};
  });
}

waiops_status waiops_device_wrap_vulkan(const waiops_vulkan_device *objects,
                                        const waiops_device_options *options,
                                        waiops_device **device) {
  return makeHandle(device, {objects}, [&]() -> Result<waiops_device> {
    WAIOPS_ASSIGN(auto given, readStruct(objects));
    if (!given.get_instance_proc_addr || !given.instance || !given.physical_device ||
        !given.device || !given.queue)
      return Failure{Code::Usage, "a Vulkan handle, or get_instance_proc_addr, is NULL"};
    if (!given.lock_queue != !given.unlock_queue)
      return Failure{Code::Usage, "give both lock_queue and unlock_queue, or neither"};
    WAIOPS_ASSIGN(auto own, vulkanOptionsFrom(options));
    vulkan::ApplicationDevice application{.getInstanceProcAddr = given.get_instance_proc_addr,
                                          .instance = given.instance,
                                          .physicalDevice = given.physical_device,
                                          .device = given.device,
                                          .queue = given.queue,
                                          .apiVersion = given.api_version,
                                          .queueFamily = given.queue_family,
                                          .lockQueue = given.lock_queue,
                                          .unlockQueue = given.unlock_queue,
                                          .userData = given.user_data};
    WAIOPS_ASSIGN(auto backend, vulkan::borrowDevice(application, own));
    return waiops_device{backend, toJson(backend->target())};
  });
}

waiops_status waiops_cpu_info(waiops_device_info *info) {
  return guard({info}, [&]() -> Status {
    WAIOPS_ASSIGN(const cpu::Processor *processor, cpu::hostProcessor());
    return writeStruct(info, {.kind = WAIOPS_DEVICE_CPU,
                              .name = processor->name.c_str(),
                              .driver = "",
                              .best_target = processor->target.name.c_str(),
                              .target_json = processor->targetJson.c_str(),
                              .quirks = "",
                              .memory_bytes = processor->memoryBytes,
                              .compute_units = usableCores()});
  });
}

waiops_status waiops_device_open_cpu(const waiops_device_options *options, waiops_device **device) {
  return makeHandle(device, {}, [&]() -> Result<waiops_device> {
    WAIOPS_ASSIGN(auto given, readStruct(options));
    cpu::DeviceOptions own{.threads = given.threads, .maxBufferBytes = given.max_buffer_bytes};
    if (given.target) {
      WAIOPS_ASSIGN(own.restriction, parseTarget(given.target));
    }
    WAIOPS_ASSIGN(auto backend, cpu::openBackend(own));
    return waiops_device{backend, toJson(backend->target())};
  });
}

void waiops_device_release(waiops_device *device) { delete device; }

const char *waiops_device_target(const waiops_device *device) {
  return device ? device->targetJson.c_str() : nullptr;
}

int waiops_device_is_lost(const waiops_device *device) {
  return device && device->backend->isLost();
}

int waiops_exit_is_safe() { return !anyDeviceAbandoned; }

waiops_status waiops_device_supports(const waiops_device *device, const char *target) {
  return guard({device, target}, [&]() -> Status {
    WAIOPS_ASSIGN(Target wanted, parseTarget(target));
    if (std::string missing = device->backend->lacks(wanted); !missing.empty())
      return Failure{Code::NoDevice, joinText("the device cannot run target '", wanted.name,
                                              "', which needs ", missing)};
    return ok();
  });
}
