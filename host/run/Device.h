// Which device a command runs on: what `--device` and `--target` mean. Internal.
#pragma once

#include "runtime/core/Target.h"

#include <memory>
#include <vector>

struct waiops_device;

namespace waiops::host {

struct DeviceOptions {
  std::string name = "auto"; ///< "auto", "vulkan", "vulkan:N", "cpu" or "interp".
  std::string target;        ///< A name or a file; empty for the best that the device has.
  std::string pipelineCache; ///< A folder; empty for none.
  uint64_t maxBufferBytes = 0;
  uint64_t threads = 0;        ///< For the CPU; 0 for one on each core.
  bool acceptSoftware = false; ///< Lets "auto" take a Vulkan driver that runs on the CPU.
};

struct Device {
  /// A device that is asked for by name is opened, or this fails. "auto" takes a hardware GPU, the
  /// CPU, or else the interpreter; without an interpreter, a software Vulkan driver.
  static Result<Device> open(const DeviceOptions &options, bool haveInterpreter);

  bool isInterpreter() const { return !handle; }
  bool supports(const Target &wanted) const;

  /// What runs bundles; null for the interpreter.
  std::shared_ptr<waiops_device> handle;
  std::string name; ///< Such as "vulkan:0 (NVIDIA H100)", or "interp".
  std::string driver;
  Target target; ///< What to compile for.
  bool targetGiven = false;
  /// The next that "auto" would take, for what this one cannot run. Null for a named device.
  std::shared_ptr<const Device> standIn;
  std::vector<std::string> passedOver; ///< Why "auto" took no better device.
};

struct DeviceInfo {
  std::string id; ///< "vulkan:N" or "cpu".
  std::string name, kind, driver, bestTarget, targetJson, quirks;
  uint64_t memoryBytes = 0;
  uint32_t computeUnits = 0;
  bool software = false;
};

/// Best first.
Result<std::vector<DeviceInfo>> listVulkanDevices();
Result<DeviceInfo> describeCpu();

} // namespace waiops::host
