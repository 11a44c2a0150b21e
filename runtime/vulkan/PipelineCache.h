// The driver's compiled kernels, kept on disk between runs. Internal.
#pragma once

#include "runtime/vulkan/Capabilities.h"

namespace waiops::vulkan {

/// Each device and driver has a file of its own in `directory`.
std::string pipelineCachePath(const std::string &directory, const Capabilities &device);

/// Empty if the file is absent, damaged or another driver's: drivers do not check for themselves.
std::vector<uint8_t> readPipelineCache(const std::string &path, const Capabilities &device);

/// A failure is ignored, since it costs only time.
void writePipelineCache(const std::string &path, std::vector<uint8_t> data);

} // namespace waiops::vulkan
