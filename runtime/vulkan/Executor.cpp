#include "runtime/vulkan/Executor.h"

#include "runtime/vulkan/Profiler.h"
#include "runtime/vulkan/TensorMemory.h"

#include <cstring>

namespace waiops::vulkan {
namespace {

constexpr size_t kMostRecordings = 16;
constexpr uint32_t kNoStray = ~0U;

/// Up to this size, kernels reach across the bus themselves: a copy and its barrier take longer.
constexpr uint64_t kMostUncopiedBytes = 16 << 10;

/// Differs from buffer to buffer, and has no byte that is 0 or looks like padding.
uint32_t junkFor(size_t number) { return 0xa5c3e197 ^ (0x01010101 * (number % 16)); }

const Region &regionOf(const Attachment &attachment, const BufferSet &staging, size_t number) {
  return attachment.memory ? static_cast<const TensorMemory *>(attachment.memory)->region
                           : staging[number];
}

} // namespace

Executor::Executor(const Program &program, const ExecutorOptions &options)
    : program(program), options(options), queue(program.device.nextQueue()),
      routes(program.variant), working(program.device, MemoryUse::Device),
      uploads(program.device, MemoryUse::Upload), readbacks(program.device, MemoryUse::Readback),
      strays(program.device, MemoryUse::Device), straysRead(program.device, MemoryUse::Readback) {}

Status Executor::prepare(Plan wanted) {
  // Equal plans may be for other shapes, but those are part of a recording's attachments.
  if (plan == wanted)
    return ok();
  plan.reset();
  for (Recording &recording : recordings)
    recording.attachments.reset();
  WAIOPS_TRY(program.device.checkUsable());
  WAIOPS_TRY(allocate(wanted));
  WAIOPS_TRY(program.buildPipelines(wanted));
  plan = std::move(wanted);
  return ok();
}

Status Executor::allocate(const Plan &wanted) {
  const fb::SignatureT &signature = *program.bundle.signature;
  std::vector<uint64_t> inputBytes(signature.inputs.size()), outputBytes;
  for (size_t number = 0; number < inputBytes.size(); ++number)
    if (wanted.statesCrossHost || !signature.inputs[number]->state)
      inputBytes[number] = roundUp(wanted.inputBytes[number], kBufferUnit);
  size_t crossing = wanted.statesCrossHost ? wanted.outputBytes.size() : signature.outputs.size();
  for (size_t index = 0; index < crossing; ++index)
    outputBytes.push_back(roundUp(wanted.outputBytes[index], kBufferUnit));
  WAIOPS_TRY(working.resize(wanted.bufferBytes, options.frugal));
  WAIOPS_TRY(uploads.resize(inputBytes));
  WAIOPS_TRY(readbacks.resize(outputBytes));
  buffers = program.buffersWith(working);
  buffers.resize(routes.bufferCount());
  return ok();
}

void Executor::route(const Attachments &attachments) {
  routes.clear();
  size_t port = 0;
  auto routeAll = [&](const auto &attached, const auto &ports, const BufferSet &staging) {
    for (size_t number = 0; number < attached.size(); ++number, ++port) {
      const Region &region = regionOf(attached[number], staging, number);
      bool inPlace = attached[number].needsNoConversion(ports[number]->element_bytes) &&
                     (attached[number].memory || region.bytes <= kMostUncopiedBytes) &&
                     routes.redirect(port);
      buffers[routes.bufferFor(port)] = inPlace ? region : Region{};
    }
  };
  routeAll(attachments.inputs, program.variant.inputs, uploads);
  routeAll(attachments.outputs, program.variant.outputs, readbacks);
}

void Executor::recordPoison(Submission &submission) {
  for (size_t number = 0; number < working.all().size(); ++number)
    if (working[number].bytes != 0)
      submission.fill(working[number], junkFor(number));
  for (size_t number = routes.bufferFor(program.variant.inputs.size()); number < buffers.size();
       ++number)
    if (buffers[number].bytes != 0)
      submission.fill(buffers[number], junkFor(number));
  submission.fullBarrier();
}

Status Executor::recordConversion(Recording &recording, Result<ConversionKernel> conversion,
                                  const Region &from, const Region &to) {
  if (!conversion)
    return conversion.failure();
  fb::KernelT kernel;
  kernel.code = std::move(conversion->code);
  Pipeline *pipeline =
      recording.conversions.emplace_back(program.pipelines.find(kernel, conversion->bindings))
          .get();
  WAIOPS_TRY(program.pipelines.build({pipeline}));

  PlannedDispatch planned{.workgroups = conversion->workgroups};
  std::ranges::copy(conversion->parameters, planned.parameters.begin());
  std::array bindings{fb::Binding(0, false), fb::Binding(1, true), fb::Binding(2, true)};
  std::array regions{from, to, recording.checksInputs ? strays[0] : Region{}};
  recording.submission.dispatch(*pipeline, std::span(bindings).first(conversion->bindings), regions,
                                planned);
  return ok();
}

Status Executor::recordInputs(Recording &recording, const std::vector<Attachment> &inputs) {
  Submission &submission = recording.submission;
  if (recording.checksInputs) {
    std::array<uint64_t, 1> bytes{inputs.size() * sizeof kNoStray};
    WAIOPS_TRY(strays.resize(bytes));
    WAIOPS_TRY(straysRead.resize(bytes));
    submission.fill(strays[0], kNoStray);
    submission.fullBarrier();
  }
  bool moved = false;
  for (size_t number = 0; number < inputs.size(); ++number) {
    if (isRedirected(number))
      continue;
    const fb::PortT &port = *program.variant.inputs[number];
    const Region &from = regionOf(inputs[number], uploads, number), &to = buffers[port.buffer];
    if (inputs[number].needsNoConversion(port.element_bytes))
      submission.copy(from, to, plan->inputBytes[number]);
    else
      WAIOPS_TRY(recordConversion(
          recording, conversionToPort(inputs[number], port.element_bytes, number), from, to));
    moved = true;
  }
  if (moved)
    submission.fullBarrier();
  return ok();
}

Status Executor::recordOutputs(Recording &recording, const std::vector<Attachment> &outputs) {
  Submission &submission = recording.submission;
  bool waited = false;
  auto waitOnce = [&] {
    if (!std::exchange(waited, true))
      submission.fullBarrier();
  };
  for (size_t number = 0; number < outputs.size(); ++number) {
    if (isRedirected(program.variant.inputs.size() + number))
      continue;
    waitOnce();
    const fb::PortT &port = *program.variant.outputs[number];
    const Region &from = buffers[port.buffer], &to = regionOf(outputs[number], readbacks, number);
    if (outputs[number].needsNoConversion(port.element_bytes))
      submission.copy(from, to, plan->outputBytes[number]);
    else
      WAIOPS_TRY(recordConversion(
          recording, conversionFromPort(port.element_bytes, outputs[number]), from, to));
  }
  if (recording.checksInputs) {
    waitOnce();
    submission.copy(strays[0], straysRead[0], strays[0].bytes);
  }
  return ok();
}

Status Executor::record(Recording &recording, const Attachments &attachments, bool importOnly) {
  Submission &submission = recording.submission;
  recording.attachments.reset();
  WAIOPS_TRY(submission.begin());
  recording.conversions.clear();
  recording.checksInputs = std::ranges::any_of(
      attachments.inputs, [](const Attachment &input) { return input.check.has_value(); });
  route(attachments);
  if (options.poison)
    recordPoison(submission);
  WAIOPS_TRY(recordInputs(recording, attachments.inputs));
  for (const PlannedDispatch &planned : plan->dispatches) {
    const fb::DispatchT &dispatch = program.dispatchOf(planned);
    if (importOnly && dispatch.stage != fb::Stage::Import)
      break;
    std::vector<fb::Binding> bindings;
    for (const fb::Binding &binding : dispatch.bindings)
      bindings.emplace_back(routes.resolve(planned.number, binding.buffer()), binding.written());
    submission.dispatch(program.pipelineOf(planned), bindings, buffers, planned);
  }
  if (!importOnly)
    WAIOPS_TRY(recordOutputs(recording, attachments.outputs));
  WAIOPS_TRY(submission.end());
  recording.attachments = attachments;
  return ok();
}

Status Executor::start(const Attachments &attachments) {
  auto found = std::ranges::find_if(
      recordings, [&](const Recording &recording) { return recording.attachments == attachments; });
  if (found == recordings.end()) {
    if (recordings.empty() ||
        (recordings.back().attachments && recordings.size() < kMostRecordings))
      recordings.emplace_back(program.device, queue, options);
    found = std::prev(recordings.end());
    WAIOPS_TRY(record(*found, attachments, false));
  }
  recordings.splice(recordings.begin(), recordings, found);
  return found->submission.submit();
}

Result<std::optional<StrayInput>> Executor::finish(const Progress &) {
  Recording &running = recordings.front();
  WAIOPS_TRY(running.submission.wait());
  WAIOPS_TRY(readbacks.makeVisibleToHost());
  if (running.checksInputs) {
    WAIOPS_TRY(straysRead.makeVisibleToHost());
    for (size_t number = 0; number < program.variant.inputs.size(); ++number) {
      uint32_t position = 0;
      std::memcpy(&position, straysRead[0].host + number * sizeof position, sizeof position);
      if (position != kNoStray)
        return std::optional(StrayInput{number, position});
    }
  }
  return std::optional<StrayInput>();
}

Result<Timings> Executor::profile(const Attachments &attachments,
                                  const ProfileOptions &profileOptions) {
  Recording recording(program.device, queue, options);
  WAIOPS_TRY(record(recording, attachments, true));
  WAIOPS_TRY(recording.submission.run());
  return profileCompute(program, *plan, buffers, recording.submission, profileOptions);
}

} // namespace waiops::vulkan
