#include "runtime/vulkan/VulkanBackend.h"

#include "runtime/core/Text.h"
#include "runtime/vulkan/Program.h"

namespace waiops::vulkan {
namespace {

class VulkanBackend final : public Backend {
public:
  VulkanBackend(std::shared_ptr<Instance> instance, const PhysicalDevice &physical)
      : device(std::move(instance), physical), pipelines(device) {}

  Status open(const DeviceOptions &options) {
    Capabilities &capabilities = device.capabilities;
    restriction = options.restriction;
    if (std::string missing = restriction ? deviceLacks(capabilities, *restriction) : "";
        !missing.empty())
      return Failure{Code::NoDevice, joinText("'", capabilities.name, "' cannot run target '",
                                              restriction->name, "', which needs ", missing)};
    uint32_t &maxRange = capabilities.limits.maxStorageBufferRange;
    if (options.maxBufferBytes != 0 && options.maxBufferBytes < maxRange)
      maxRange = options.maxBufferBytes;
    WAIOPS_TRY(device.open(restriction.value_or(offeredTarget(capabilities))));
    return pipelines.open(options.cacheDirectory);
  }

  const Target &target() const override {
    return restriction ? *restriction : bestNamedTarget(device.capabilities);
  }

  std::string lacks(const Target &wanted) const override {
    return restriction ? missingFrom(*restriction, wanted)
                       : deviceLacks(device.capabilities, wanted);
  }

  int64_t computeUnits() const override { return computeUnitsOf(device.capabilities); }

  Result<std::unique_ptr<waiops::Program>> load(const fb::BundleT &bundle,
                                                const fb::VariantT &variant) override {
    auto program = std::make_unique<Program>(device, pipelines, bundle, variant);
    WAIOPS_TRY(program->load());
    return std::unique_ptr<waiops::Program>(std::move(program));
  }

  /// Under validation a failure must be seen, and not worked around.
  bool allowsFallback() override { return !device.instance->validates() && device.checkUsable(); }

private:
  Device device;
  Pipelines pipelines;
  std::optional<Target> restriction;
};

DeviceDescription describe(const PhysicalDevice &device) {
  const Capabilities &capabilities = device.capabilities;
  return {.kind = kindOf(capabilities),
          .name = capabilities.name,
          .driver = capabilities.driverName.empty()
                        ? joinText("version ", capabilities.driverVersion)
                        : joinText(capabilities.driverName, " ", capabilities.driverInfo),
          .bestTarget = bestNamedTarget(capabilities).name,
          .targetJson = toJson(offeredTarget(capabilities)),
          .quirks = device.quirks.notes,
          .memoryBytes = deviceMemoryBytes(capabilities),
          .computeUnits = computeUnitsOf(capabilities)};
}

} // namespace

Result<DeviceList> DeviceList::find(bool validate) {
  DeviceList list;
  auto instance = Instance::create(validate);
  if (!instance) {
    if (instance.failure().code != Code::NoDevice)
      return instance.failure();
    list.whyNone = instance.failure().message;
    return list;
  }
  list.instance = *instance;
  for (const PhysicalDevice &device : list.instance->devices())
    list.described.push_back(describe(device));
  return list;
}

Result<std::shared_ptr<Backend>> DeviceList::open(size_t index,
                                                  const DeviceOptions &options) const {
  if (described.empty())
    return Failure{Code::NoDevice, "there is no Vulkan device: " + whyNone};
  if (index >= described.size())
    return Failure{Code::NoDevice, joinText("there is no Vulkan device ", index,
                                            ": the last is number ", described.size() - 1)};
  auto backend = std::make_shared<VulkanBackend>(instance, instance->devices()[index]);
  WAIOPS_TRY(backend->open(options));
  return std::shared_ptr<Backend>(std::move(backend));
}

Status DeviceList::takeMessages() const { return instance ? instance->takeMessages() : ok(); }

} // namespace waiops::vulkan
