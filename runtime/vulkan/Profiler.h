// Times the Compute stage on resident data. Internal.
#pragma once

#include "runtime/vulkan/Program.h"

namespace waiops::vulkan {

/// The Import stage has left the inputs in `buffers`. `submission` is recorded anew.
Result<Timings> profileCompute(const Program &program, const Plan &plan,
                               const std::vector<Region> &buffers, Submission &submission,
                               const ProfileOptions &options);

} // namespace waiops::vulkan
