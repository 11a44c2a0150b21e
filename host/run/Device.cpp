#include "host/run/Device.h"

#include "host/files/Text.h"
#include "host/run/Api.h"

namespace waiops::host {
namespace {

using Context = std::shared_ptr<waiops_context>;

Result<Context> createContext() {
  return own(waiops_context_release, waiops_context_create, nullptr);
}

Result<VulkanDeviceInfo> describe(const Context &context, size_t index) {
  constexpr const char *kKinds[] = {"discrete", "integrated", "other", "software"};
  waiops_device_info info = WAIOPS_INIT(waiops_device_info);
  WAIOPS_TRY(checked(waiops_context_device_info(context.get(), index, &info)));
  return VulkanDeviceInfo{.id = joinText("vulkan:", index),
                          .name = info.name,
                          .kind = kKinds[info.kind],
                          .driver = info.driver,
                          .bestTarget = info.best_target,
                          .targetJson = info.target_json,
                          .quirks = info.quirks,
                          .memoryBytes = info.memory_bytes,
                          .computeUnits = info.compute_units,
                          .software = info.kind == WAIOPS_DEVICE_SOFTWARE};
}

Result<Device> openVulkan(size_t index, const DeviceOptions &options, const std::string &targetJson,
                          bool acceptSoftware) {
  WAIOPS_ASSIGN(Context context, createContext());
  Result<VulkanDeviceInfo> info = describe(context, index);
  if (!acceptSoftware && (!info || info->software))
    return Failure{Code::NoDevice, "there is no hardware GPU"};

  waiops_device_options wanted = WAIOPS_INIT(waiops_device_options);
  wanted.target = targetJson.empty() ? nullptr : targetJson.c_str();
  wanted.cache_directory = options.pipelineCache.empty() ? nullptr : options.pipelineCache.c_str();
  wanted.max_buffer_bytes = options.maxBufferBytes;
  Device device;
  WAIOPS_ASSIGN(device.handle,
                own(waiops_device_release, waiops_device_open, context.get(), index, &wanted));
  WAIOPS_TRY(info);
  WAIOPS_ASSIGN(device.target, targetFromJson(waiops_device_target(device.handle.get())));
  device.name = info->id + " (" + info->name + ")";
  device.driver = info->driver;
  device.targetGiven = !targetJson.empty();
  return device;
}

/// The best device that needs no GPU.
Device openHost() { return {.name = "interp"}; }

std::optional<int64_t> vulkanIndex(std::string_view name) {
  constexpr std::string_view kPrefix = "vulkan:";
  if (name == "vulkan")
    return 0;
  if (!name.starts_with(kPrefix) || name.find('-') != std::string_view::npos)
    return std::nullopt;
  return parseInteger(name.substr(kPrefix.size()));
}

} // namespace

Result<Device> Device::open(const DeviceOptions &options, bool haveInterpreter) {
  if (options.name == "cpu")
    return Failure{Code::NoDevice, "this build has no native CPU back end; `devices` lists those "
                                   "that it has"};
  std::string targetJson;
  if (!options.target.empty()) {
    WAIOPS_ASSIGN(Target target, resolveTarget(options.target));
    targetJson = toJson(target);
  }
  if (std::optional<int64_t> index = vulkanIndex(options.name))
    return openVulkan(*index, options, targetJson, true);
  if (options.name == "interp") {
    if (!haveInterpreter)
      return Failure{Code::NoDevice, "this program has no interpreter; `waiops` has one"};
    return Device{.name = "interp"};
  }
  if (options.name != "auto")
    return Failure{Code::Usage, "unknown device " + inQuotes(options.name) +
                                    ": give auto, vulkan, vulkan:N, cpu or interp"};

  Result<Device> gpu =
      openVulkan(0, options, targetJson, options.acceptSoftware || !haveInterpreter);
  if (!gpu && !haveInterpreter)
    return gpu;
  Device device = gpu ? std::move(*gpu) : openHost();
  device.automatic = true;
  if (!gpu)
    device.passedOver.push_back(gpu.failure().message);
  return device;
}

bool Device::supports(const Target &wanted) const {
  return handle && waiops_device_supports(handle.get(), toJson(wanted).c_str()) == WAIOPS_OK;
}

Result<std::vector<VulkanDeviceInfo>> listVulkanDevices() {
  WAIOPS_ASSIGN(Context context, createContext());
  std::vector<VulkanDeviceInfo> devices(waiops_context_device_count(context.get()));
  for (size_t index = 0; index < devices.size(); ++index) {
    WAIOPS_ASSIGN(devices[index], describe(context, index));
  }
  return devices;
}

} // namespace waiops::host
