#include "runtime/vulkan/Executor.h"

#include "runtime/vulkan/Profiler.h"

namespace waiops::vulkan {
namespace {

/// Differs from buffer to buffer, and has no byte that is 0 or looks like padding.
uint32_t junkFor(size_t number) { return 0xa5c3e197 ^ (0x01010101 * (number % 16)); }

} // namespace

Executor::Executor(const Program &program, const ExecutorOptions &options)
    : program(program), options(options), queue(program.device.nextQueue()),
      passedInputs(passedInputNumbers(*program.bundle.signature)),
      stateInputs(stateInputNumbers(*program.bundle.signature)),
      working(program.device, MemoryUse::Device), uploads(program.device, MemoryUse::Upload),
      readbacks(program.device, MemoryUse::Readback),
      sides{Side(program.device, queue, options), Side(program.device, queue, options)} {
  for (std::vector<BufferSet> &values : states)
    while (values.size() < stateInputs.size())
      values.emplace_back(program.device, MemoryUse::Device);
}

Status Executor::prepare(Plan wanted) {
  if (plan == wanted)
    return ok();
  plan.reset();
  forgetRecordings();
  WAIOPS_TRY(program.device.checkUsable());
  WAIOPS_TRY(allocate(wanted));
  WAIOPS_TRY(program.buildPipelines(wanted));
  plan = std::move(wanted);
  return ok();
}

Status Executor::allocate(const Plan &wanted) {
  std::vector<uint64_t> inputBytes;
  for (size_t number : passedInputs)
    inputBytes.push_back(wanted.inputBytes[number]);
  auto outputBytes = std::span(wanted.outputBytes).first(program.bundle.signature->outputs.size());
  WAIOPS_TRY(working.resize(wanted.bufferBytes, options.frugal));
  WAIOPS_TRY(uploads.resize(inputBytes));
  WAIOPS_TRY(readbacks.resize(outputBytes));
  buffers = program.buffersWith(working);
  return ok();
}

void Executor::recordInputs(Submission &submission) {
  if (options.poison) {
    for (size_t number = 0; number < buffers.size(); ++number)
      if (working[number].bytes != 0)
        submission.fill(working[number], junkFor(number));
    submission.fullBarrier();
  }
  auto copyIn = [&](const Region &from, size_t number) {
    submission.copy(from, buffers[program.variant.inputs[number]->buffer],
                    plan->inputBytes[number]);
  };
  for (size_t index = 0; index < passedInputs.size(); ++index)
    copyIn(uploads[index], passedInputs[index]);
  for (size_t index = 0; index < stateInputs.size(); ++index)
    copyIn(states[side][index][0], stateInputs[index]);
  submission.fullBarrier();
}

Status Executor::recordDecode(Submission &submission) {
  size_t outputs = readbacks.all().size();
  for (size_t index = 0; index < stateInputs.size(); ++index) {
    BufferSet &next = states[1 - side][index];
    uint64_t bytes = plan->outputBytes[outputs + index];
    if (next.all().empty() || next[0].bytes != bytes) {
      forgetRecordings();
      WAIOPS_TRY(next.resize(std::array{bytes}));
    }
  }

  WAIOPS_TRY(submission.begin());
  recordInputs(submission);
  for (const PlannedDispatch &planned : plan->dispatches)
    program.record(submission, planned, buffers);
  submission.fullBarrier();
  for (size_t number = 0; number < plan->outputBytes.size(); ++number)
    submission.copy(buffers[program.variant.outputs[number]->buffer],
                    number < outputs ? readbacks[number] : states[1 - side][number - outputs][0],
                    plan->outputBytes[number]);
  return submission.end();
}

Status Executor::start() {
  Side &current = sides[side];
  if (!current.recorded) {
    WAIOPS_TRY(recordDecode(current.decode));
    current.recorded = true;
  }
  return current.decode.submit();
}

Status Executor::finish() {
  WAIOPS_TRY(sides[side].decode.wait());
  WAIOPS_TRY(readbacks.makeVisibleToHost());
  if (!stateInputs.empty())
    side = 1 - side;
  return ok();
}

Status Executor::writeState(size_t index, std::span<const uint8_t> bytes) {
  // A new buffer, so that a failure leaves the old value as it was.
  BufferSet value(program.device, MemoryUse::Device);
  WAIOPS_TRY(value.resize(std::array<uint64_t, 1>{bytes.size()}));
  WAIOPS_TRY(upload(program.device, bytes, value[0]));
  std::swap(states[side][index], value);
  forgetRecordings();
  return ok();
}

Status Executor::readState(size_t index, std::span<uint8_t> bytes) {
  return download(program.device, states[side][index][0], bytes);
}

Result<Timings> Executor::profile(const ProfileOptions &profileOptions) {
  Submission submission(program.device, queue, options.timeout);
  WAIOPS_TRY(submission.begin());
  recordInputs(submission);
  for (const PlannedDispatch &planned : plan->dispatches)
    if (program.dispatchOf(planned).stage == fb::Stage::Import)
      program.record(submission, planned, buffers);
  WAIOPS_TRY(submission.end());
  WAIOPS_TRY(submission.run());
  return profileCompute(program, *plan, buffers, submission, profileOptions);
}

} // namespace waiops::vulkan
