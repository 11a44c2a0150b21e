#include "runtime/vulkan/VulkanBackend.h"

#include "runtime/core/Text.h"
#include "runtime/vulkan/Program.h"
#include "runtime/vulkan/TensorMemory.h"

namespace waiops::vulkan {
namespace {

class VulkanBackend final : public Backend {
public:
  VulkanBackend(std::shared_ptr<Instance> instance, const PhysicalDevice &physical)
      : device(std::move(instance), physical), pipelines(device), transfers(device) {}

  Status open(const DeviceOptions &options, const ApplicationDevice *application = nullptr) {
    Capabilities &capabilities = device.capabilities;
    restriction = options.restriction;
    if (std::string missing = restriction ? deviceLacks(capabilities, *restriction) : "";
        !missing.empty())
      return Failure{Code::NoDevice, joinText("'", capabilities.name, "' cannot run target '",
                                              restriction->name, "', which needs ", missing)};
    uint32_t &maxRange = capabilities.limits.maxStorageBufferRange;
    if (options.maxBufferBytes != 0 && options.maxBufferBytes < maxRange)
      maxRange = options.maxBufferBytes;
    WAIOPS_TRY(application ? device.borrow(*application)
                           : device.open(restriction.value_or(offeredTarget(capabilities))));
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

  Result<std::shared_ptr<DeviceMemory>> allocate(uint64_t bytes) override {
    BufferSet owned(device, MemoryUse::Device);
    WAIOPS_TRY(owned.resize(std::array{bytes}));
    Region region = owned[0];
    return {std::make_shared<TensorMemory>(transfers, region, std::move(owned))};
  }

  bool isBorrowed() const { return device.isBorrowed(); }

  Result<std::shared_ptr<DeviceMemory>> wrap(const ApplicationBuffer &given, ElementType type,
                                             Placement &placement) {
    if (given.buffer == 0 || given.offsetBytes % type.bytes != 0 ||
        given.bytes > UINT64_MAX - given.offsetBytes)
      return Failure{Code::Usage,
                     "the VkBuffer is null, or its range is not aligned to its elements or wraps"};
    const VkPhysicalDeviceLimits &limits = device.capabilities.limits;
    uint64_t slack =
        given.offsetBytes % std::max<uint64_t>(limits.minStorageBufferOffsetAlignment, 8);
    // Kernels reach memory in 32-bit words.
    uint64_t bytes = roundUp(slack + placement.end * type.bytes, 4);
    if (bytes - slack > given.bytes)
      return Failure{Code::Usage,
                     joinText("the VkBuffer's range has ", given.bytes, " bytes, and needs ",
                              bytes - slack, " to end on a whole word")};
    if (bytes > limits.maxStorageBufferRange)
      return Failure{Code::DeviceLimit,
                     joinText("the VkBuffer's range has ", bytes,
                              " bytes, and the device's limit is ", limits.maxStorageBufferRange)};
    placement.first += slack / type.bytes;
    placement.end += slack / type.bytes;
    Region region{reinterpret_cast<VkBuffer>(given.buffer), bytes, nullptr,
                  given.offsetBytes - slack};
    return {
        std::make_shared<TensorMemory>(transfers, region, BufferSet(device, MemoryUse::Device))};
  }

  /// Under validation a failure must be seen, and not worked around.
  bool allowsFallback() override { return !device.instance->validates() && device.checkUsable(); }
  bool isLost() override { return device.isLost(); }

private:
  Device device;
  Pipelines pipelines;
  Transfers transfers;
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

Result<std::shared_ptr<Backend>> borrowDevice(const ApplicationDevice &given,
                                              DeviceOptions options) {
  WAIOPS_ASSIGN(auto instance, Instance::borrow(given));
  options.restriction = options.restriction.value_or(namedTargets().front());
  auto backend = std::make_shared<VulkanBackend>(instance, instance->devices().front());
  WAIOPS_TRY(backend->open(options, &given));
  return std::shared_ptr<Backend>(std::move(backend));
}

Result<std::shared_ptr<DeviceMemory>> wrapBuffer(Backend &backend, const ApplicationBuffer &given,
                                                 ElementType type, Placement &placement) {
  auto *vulkan = dynamic_cast<VulkanBackend *>(&backend);
  if (!vulkan || !vulkan->isBorrowed())
    return Failure{Code::Usage, "a VkBuffer needs a device from waiops_device_wrap_vulkan"};
  return vulkan->wrap(given, type, placement);
}

} // namespace waiops::vulkan
