#include "runtime/vulkan/Profiler.h"

#include "runtime/core/Percentile.h"

namespace waiops::vulkan {
namespace {

using Clock = std::chrono::steady_clock;

/// Decodes rotate over this many copies of the inputs and outputs, to keep them out of the cache.
constexpr size_t kCopies = 4;
constexpr uint32_t kMaxDecodes = 20, kLeastSubmissions = 3;

double inMicroseconds(Seconds time) { return time.count() * 1e6; }

std::vector<PlannedDispatch> computeStageOf(const Program &program, const Plan &plan) {
  std::vector<PlannedDispatch> dispatches;
  for (const PlannedDispatch &planned : plan.dispatches)
    if (program.dispatchOf(planned).stage == fb::Stage::Compute)
      dispatches.push_back(planned);
  return dispatches;
}

/// `times` has one for each dispatch in turn, for any number of decodes.
std::vector<KernelProfile> kernelsFrom(const Program &program,
                                       const std::vector<PlannedDispatch> &dispatches,
                                       const std::vector<double> &times) {
  std::vector<KernelProfile> kernels;
  for (const PlannedDispatch &planned : dispatches) {
    std::vector<double> own;
    for (size_t at = kernels.size(); at < times.size(); at += dispatches.size())
      own.push_back(times[at]);
    kernels.push_back({program.dispatchOf(planned).name, planned, percentile(own, 0.5),
                       program.pipelines.statistics(program.pipelineOf(planned))});
  }
  return kernels;
}

class Profiler {
public:
  Profiler(const Program &program, const Plan &plan, Submission &submission,
           const Progress &progress)
      : program(program), submission(submission), progress(progress),
        dispatches(computeStageOf(program, plan)) {}

  Status makeCopies(const std::vector<Region> &buffers) {
    std::vector<uint64_t> sizes;
    for (const auto &buffer : program.variant.buffers) {
      bool rotates = belongsToDecode(buffer->kind) && (buffer->holds_input || buffer->holds_output);
      sizes.push_back(rotates ? buffers[sizes.size()].bytes : 0);
    }
    rotations.assign(kCopies, buffers);
    WAIOPS_TRY(submission.begin());
    for (size_t copy = 1; copy < kCopies; ++copy) {
      BufferSet &set = copies.emplace_back(program.device, MemoryUse::Device);
      WAIOPS_TRY(set.resize(sizes));
      for (size_t number = 0; number < sizes.size(); ++number) {
        if (sizes[number] == 0)
          continue;
        rotations[copy][number] = set[number];
        submission.copy(buffers[number], set[number], sizes[number]);
      }
    }
    WAIOPS_TRY(submission.end());
    return submission.run();
  }

  Status timeDecodes(const ProfileOptions &options, Timings &profile) {
    // A driver may compile a kernel when it first runs, so the estimate comes from the second run.
    WAIOPS_TRY(record(1, false));
    WAIOPS_TRY(submission.run());
    WAIOPS_ASSIGN(auto estimate, sample({}, 1));
    auto decodes = static_cast<uint32_t>(std::clamp<double>(
        inMicroseconds(program.pace.budget) / std::max(estimate.front(), 1.0), 1, kMaxDecodes));

    WAIOPS_TRY(record(decodes, false));
    WAIOPS_TRY(sample(options.warmUp, 1));
    WAIOPS_ASSIGN(auto times, sample(options.measure, kLeastSubmissions));
    profile.medianMicroseconds = percentile(times, 0.5) / decodes;
    profile.p95Microseconds = percentile(times, 0.95) / decodes;
    profile.submissions = times.size();
    profile.decodesPerSubmission = decodes;
    return ok();
  }

  Status timeDispatches(const ProfileOptions &options, Timings &profile) {
    WAIOPS_TRY(record(std::min<uint32_t>(profile.decodesPerSubmission, 2 * kCopies), true));
    WAIOPS_ASSIGN(auto times, sample(options.measure / 3, 1));
    profile.kernels = kernelsFrom(program, dispatches, times);
    return ok();
  }

private:
  /// Decodes back to back, with a timestamp first, and then one last or one after each dispatch.
  Status record(uint32_t decodes, bool eachDispatch) {
    WAIOPS_TRY(submission.begin());
    submission.reserveTimestamps(1 + (eachDispatch ? decodes * dispatches.size() : 1));
    submission.timestamp();
    for (uint32_t decode = 0; decode < decodes; ++decode) {
      for (const PlannedDispatch &planned : dispatches) {
        program.record(submission, planned, rotations[decode % kCopies]);
        if (eachDispatch) {
          submission.computeBarrier();
          submission.timestamp();
        }
      }
      if (!eachDispatch)
        submission.computeBarrier();
    }
    if (!eachDispatch)
      submission.timestamp();
    return submission.end();
  }

  /// Runs the recording for that long and at least that often, and joins the runs' intervals.
  Result<std::vector<double>> sample(std::chrono::milliseconds duration, uint32_t leastRuns) {
    std::vector<double> times;
    Clock::time_point until = Clock::now() + duration;
    for (uint32_t runs = 0; runs < leastRuns || Clock::now() < until; ++runs) {
      WAIOPS_TRY(progress.report(0));
      WAIOPS_TRY(submission.run());
      WAIOPS_ASSIGN(auto intervals, submission.intervals());
      times.insert(times.end(), intervals.begin(), intervals.end());
    }
    return times;
  }

  const Program &program;
  Submission &submission;
  Progress progress;
  std::vector<PlannedDispatch> dispatches;
  std::vector<BufferSet> copies;
  std::vector<std::vector<Region>> rotations;
};

} // namespace

Result<Timings> profileCompute(const Program &program, const Plan &plan,
                               const std::vector<Region> &buffers, Submission &submission,
                               const ProfileOptions &options) {
  Profiler profiler(program, plan, submission, options.progress);
  Timings profile;
  WAIOPS_TRY(profiler.makeCopies(buffers));
  WAIOPS_TRY(profiler.timeDecodes(options, profile));
  WAIOPS_TRY(profiler.timeDispatches(options, profile));
  return profile;
}

Result<std::optional<Timings>>
profileLongCompute(const Program &program, const Plan &plan,
                   const std::function<Result<Seconds>(const PlannedDispatch &)> &run,
                   const ProfileOptions &options) {
  std::vector<PlannedDispatch> dispatches = computeStageOf(program, plan);
  std::vector<double> decodes, times;
  Clock::time_point until = Clock::now() + options.warmUp + options.measure;
  while (decodes.size() < kLeastSubmissions || Clock::now() < until) {
    decodes.push_back(0);
    for (const PlannedDispatch &planned : dispatches) {
      WAIOPS_TRY(options.progress.report(0));
      WAIOPS_ASSIGN(Seconds time, run(planned));
      decodes.back() += times.emplace_back(inMicroseconds(time));
    }
    if (decodes.back() <= inMicroseconds(program.pace.budget))
      return std::optional<Timings>();
  }
  return std::optional(Timings{percentile(decodes, 0.5), percentile(decodes, 0.95),
                               uint32_t(decodes.size()), 1,
                               kernelsFrom(program, dispatches, times)});
}

} // namespace waiops::vulkan
