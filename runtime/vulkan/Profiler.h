// Times the Compute stage on resident data. Internal.
#pragma once

#include "runtime/vulkan/Program.h"

namespace waiops::vulkan {

/// The Import stage has left the inputs in `buffers`. `submission` is recorded anew.
Result<Timings> profileCompute(const Program &program, const Plan &plan,
                               const std::vector<Region> &buffers, Submission &submission,
                               const ProfileOptions &options);

/// For a decode that may be too long for one submission: times each dispatch from the host, as
/// `run` runs it. Gives nothing as soon as a decode has fitted the budget after all.
Result<std::optional<Timings>>
profileLongCompute(const Program &program, const Plan &plan,
                   const std::function<Result<Seconds>(const PlannedDispatch &)> &run,
                   const ProfileOptions &options);

} // namespace waiops::vulkan
