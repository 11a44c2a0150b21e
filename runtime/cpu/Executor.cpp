#include "runtime/cpu/Executor.h"

#include "runtime/core/Percentile.h"

namespace waiops::cpu {

Executor::Executor(const Program &program, const ExecutorOptions &options)
    : program(program), options(options),
      passedInputs(passedInputNumbers(*program.bundle.signature)),
      stateInputs(stateInputNumbers(*program.bundle.signature)), states(stateInputs.size()) {}

Status Executor::prepare(Plan wanted) {
  WAIOPS_TRY(program.fit(space, wanted, options.frugal));
  plan = std::move(wanted);
  return ok();
}

std::span<uint8_t> Executor::inputPort(size_t number) {
  return {space.buffers[program.variant.inputs[number]->buffer], plan.inputBytes[number]};
}

std::span<const uint8_t> Executor::output(size_t index) {
  return {space.buffers[program.variant.outputs[index]->buffer], plan.outputBytes[index]};
}

void Executor::poison() {
  std::vector<uint64_t> written(plan.bufferBytes.size());
  for (size_t number : passedInputs)
    written[program.variant.inputs[number]->buffer] = plan.inputBytes[number];
  for (size_t number = 0; number < written.size(); ++number)
    std::fill_n(space.buffers[number] + written[number], plan.bufferBytes[number] - written[number],
                0xa5 ^ (number % 16));
  std::fill_n(space.scratch.data(), space.scratch.size(), 0xc3);
}

void Executor::import() {
  if (options.poison)
    poison();
  for (size_t index = 0; index < states.size(); ++index)
    std::ranges::copy(states[index], inputPort(stateInputs[index]).begin());
  for (const PlannedDispatch &planned : plan.dispatches)
    if (program.dispatchOf(planned).stage == fb::Stage::Import)
      program.run(planned, space);
}

Status Executor::finish() {
  import();
  for (const PlannedDispatch &planned : plan.dispatches)
    if (program.dispatchOf(planned).stage != fb::Stage::Import)
      program.run(planned, space);

  // All the states advance, or none does.
  std::vector<std::vector<uint8_t>> next;
  for (size_t port = program.bundle.signature->outputs.size(); port < plan.outputBytes.size();
       ++port)
    next.emplace_back(output(port).begin(), output(port).end());
  states = std::move(next);
  return ok();
}

Status Executor::writeState(size_t index, std::span<const uint8_t> bytes) {
  states[index] = std::vector(bytes.begin(), bytes.end());
  return ok();
}

Status Executor::readState(size_t index, std::span<uint8_t> bytes) {
  std::ranges::copy(states[index], bytes.begin());
  return ok();
}

Result<Timings> Executor::profile(const ProfileOptions &profileOptions) {
  using Clock = std::chrono::steady_clock;
  using Microseconds = std::chrono::duration<double, std::micro>;
  constexpr size_t kLeastDecodes = 3;

  import();
  Timings profile{.decodesPerSubmission = 1};
  for (const PlannedDispatch &planned : plan.dispatches)
    if (program.dispatchOf(planned).stage == fb::Stage::Compute)
      profile.kernels.push_back({program.dispatchOf(planned).name, planned});

  std::vector<double> decodes;
  std::vector<std::vector<double>> times;
  auto sample = [&](std::chrono::milliseconds duration, size_t least) {
    decodes.clear();
    times.assign(profile.kernels.size(), {});
    for (auto end = Clock::now() + duration; decodes.size() < least || Clock::now() < end;) {
      decodes.push_back(0);
      for (size_t index = 0; index < times.size(); ++index) {
        Clock::time_point start = Clock::now();
        program.run(profile.kernels[index].dispatch, space);
        decodes.back() += times[index].emplace_back(Microseconds(Clock::now() - start).count());
      }
    }
  };
  sample(profileOptions.warmUp, 1);
  sample(profileOptions.measure, kLeastDecodes);

  profile.medianMicroseconds = percentile(decodes, 0.5);
  profile.p95Microseconds = percentile(decodes, 0.95);
  profile.submissions = decodes.size();
  for (size_t index = 0; index < times.size(); ++index)
    profile.kernels[index].medianMicroseconds = percentile(times[index], 0.5);
  return profile;
}

} // namespace waiops::cpu
