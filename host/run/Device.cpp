#include "host/run/Device.h"

#include "host/files/Text.h"
#include "host/run/Api.h"

namespace waiops::host {
namespace {

using Context = std::shared_ptr<waiops_context>;

Result<Context> createContext() {
  return own(waiops_context_release, waiops_context_create, nullptr);
}

DeviceInfo describe(std::string id, const waiops_device_info &info) {
  constexpr const char *kKinds[] = {"discrete", "integrated", "other", "software", "cpu"};
  return DeviceInfo{.id = std::move(id),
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

Result<DeviceInfo> describe(const Context &context, size_t index) {
  waiops_device_info info = WAIOPS_INIT(waiops_device_info);
  WAIOPS_TRY(checked(waiops_context_device_info(context.get(), index, &info)));
  return describe(joinText("vulkan:", index), info);
}

waiops_device_options apiOptions(const DeviceOptions &options, const std::string &targetJson) {
  waiops_device_options wanted = WAIOPS_INIT(waiops_device_options);
  wanted.target = targetJson.empty() ? nullptr : targetJson.c_str();
  wanted.cache_directory = options.pipelineCache.empty() ? nullptr : options.pipelineCache.c_str();
  wanted.max_buffer_bytes = options.maxBufferBytes;
  wanted.threads = options.threads;
  return wanted;
}

Result<Device> deviceOf(std::shared_ptr<waiops_device> handle, const DeviceInfo &info,
                        bool targetGiven) {
  WAIOPS_ASSIGN(Target target, targetFromJson(waiops_device_target(handle.get())));
  return Device{std::move(handle), info.id + " (" + info.name + ")", info.driver, std::move(target),
                targetGiven};
}

Result<Device> openVulkan(size_t index, const DeviceOptions &options, const std::string &targetJson,
                          bool acceptSoftware) {
  WAIOPS_ASSIGN(Context context, createContext());
  Result<DeviceInfo> info = describe(context, index);
  if (!acceptSoftware && (!info || info->software))
    return Failure{Code::NoDevice, "there is no hardware GPU"};
  waiops_device_options wanted = apiOptions(options, targetJson);
  WAIOPS_ASSIGN(auto handle,
                own(waiops_device_release, waiops_device_open, context.get(), index, &wanted));
  if (!info)
    return info.failure();
  return deviceOf(std::move(handle), *info, !targetJson.empty());
}

Result<Device> openCpu(const DeviceOptions &options, const std::string &targetJson) {
  WAIOPS_ASSIGN(DeviceInfo info, describeCpu());
  waiops_device_options wanted = apiOptions(options, targetJson);
  WAIOPS_ASSIGN(auto handle, own(waiops_device_release, waiops_device_open_cpu, &wanted));
  return deviceOf(std::move(handle), info, !targetJson.empty());
}

/// The best that opens, with the others behind it as stand-ins.
Result<Device> openBest(const DeviceOptions &options, const std::string &vulkanTarget,
                        bool haveInterpreter) {
  std::vector<Result<Device>> ranked;
  ranked.push_back(openVulkan(0, options, vulkanTarget, options.acceptSoftware));
  ranked.push_back(openCpu({.threads = options.threads}, ""));
  if (haveInterpreter)
    ranked.emplace_back(Device{.name = "interp"});
  else if (!ranked.front())
    ranked.push_back(openVulkan(0, options, vulkanTarget, true));

  std::shared_ptr<Device> best;
  for (size_t rank = ranked.size(); rank-- > 0;) {
    if (!ranked[rank])
      continue;
    ranked[rank]->standIn = best;
    best = std::make_shared<Device>(std::move(*ranked[rank]));
    for (size_t better = 0; better < rank; ++better)
      if (!ranked[better])
        best->passedOver.push_back(ranked[better].failure().message);
  }
  if (!best)
    return ranked.back().failure();
  return *best;
}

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
  std::string targetJson;
  bool native = options.name == "cpu";
  if (!options.target.empty()) {
    WAIOPS_ASSIGN(Target target, resolveTarget(options.target));
    targetJson = toJson(target);
    native = native || (options.name == "auto" && target.backend == Target::Backend::Cpu);
  }
  if (native)
    return openCpu(options, targetJson);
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
  return openBest(options, targetJson, haveInterpreter);
}

bool Device::supports(const Target &wanted) const {
  return handle && waiops_device_supports(handle.get(), toJson(wanted).c_str()) == WAIOPS_OK;
}

Result<std::vector<DeviceInfo>> listVulkanDevices() {
  WAIOPS_ASSIGN(Context context, createContext());
  std::vector<DeviceInfo> devices(waiops_context_device_count(context.get()));
  for (size_t index = 0; index < devices.size(); ++index) {
    WAIOPS_ASSIGN(devices[index], describe(context, index));
  }
  return devices;
}

Result<DeviceInfo> describeCpu() {
  waiops_device_info info = WAIOPS_INIT(waiops_device_info);
  WAIOPS_TRY(checked(waiops_cpu_info(&info)));
  return describe("cpu", info);
}

} // namespace waiops::host
