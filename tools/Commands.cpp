#include "tools/Commands.h"

#include "host/files/Text.h"

namespace waiops::tools {

std::vector<std::string> filesOf(std::span<const conformance::VectorLine> lines) {
  std::vector<std::string> files;
  for (const conformance::VectorLine &line : lines)
    if (files.empty() || files.back() != line.file)
      files.push_back(line.file);
  return files;
}

Result<Device> openDevice(const Options &options, const Toolchain *toolchain) {
  DeviceOptions wanted = options.device;
  wanted.pipelineCache = options.chosenCacheFolder();
  wanted.threads = options.threads;
  // Only the interpreter can check bounds.
  if (options.checkBounds && wanted.name == "auto")
    wanted.name = "interp";
  if (options.checkBounds && wanted.name != "interp")
    return Failure{Code::Usage, "--check-bounds is the interpreter's; give --device interp"};
  return Device::open(wanted, toolchain != nullptr);
}

void announce(const Options &options, const Device &device, const Model &model) {
  if (options.device.name == "auto" || options.verbose)
    note(joinText("device: ", model.device, model.variant.empty() ? "" : ", variant ",
                  model.variant, device.passedOver.empty() ? "" : ", as ",
                  listed(device.passedOver)));
  // Passing over a target that the device lacks is routine; a test that it fails is not.
  for (const std::string &reason : model.passedOver)
    if (options.verbose || reason.find(": it needs ") == std::string::npos)
      note("passed over " + reason);
}

} // namespace waiops::tools
