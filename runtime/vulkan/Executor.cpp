#include "runtime/vulkan/Executor.h"

#include "runtime/vulkan/Profiler.h"
#include "runtime/vulkan/TensorMemory.h"

#include <cstring>
#include <numeric>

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

bool needsCheck(const Attachments &attachments) {
  return std::ranges::any_of(attachments.inputs,
                             [](const Attachment &input) { return input.check.has_value(); });
}

uint64_t sumOf(const std::vector<uint64_t> &bytes) {
  return std::reduce(bytes.begin(), bytes.end());
}

void recordCopy(Submission &submission, Region from, Region to, Haul part) {
  from.offsetBytes += part.first;
  to.offsetBytes += part.first;
  submission.copy(from, to, part.bytes());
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
  isBrief = program.pace.fitsOneSubmission(wanted);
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

void Executor::route(const Attachments &attachments, bool ownBuffersOnly) {
  size_t inputs = attachments.inputs.size();
  auto regionAt = [&](size_t port) -> const Region & {
    return port < inputs ? regionOf(attachments.inputs[port], uploads, port)
                         : regionOf(attachments.outputs[port - inputs], readbacks, port - inputs);
  };
  routes.choose(attachments, ownBuffersOnly,
                [&](size_t port) { return regionAt(port).bytes <= kMostUncopiedBytes; });
  for (size_t port = 0; port < inputs + attachments.outputs.size(); ++port)
    buffers[routes.bufferFor(port)] = routes.isRedirected(port) ? regionAt(port) : Region{};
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
  WAIOPS_ASSIGN(const Pipeline *pipeline,
                program.pipelineFor(recording, kernel, conversion->bindings));

  PlannedDispatch planned{.workgroups = conversion->workgroups};
  std::ranges::copy(conversion->parameters, planned.parameters.begin());
  std::array bindings{fb::Binding(0, false), fb::Binding(1, true), fb::Binding(2, true)};
  std::array regions{from, to, checksInputs ? strays[0] : Region{}};
  recording.submission.dispatch(*pipeline, std::span(bindings).first(conversion->bindings), regions,
                                planned);
  return ok();
}

Status Executor::recordOpening(Submission &submission) {
  if (options.poison)
    recordPoison(submission);
  if (checksInputs) {
    std::array<uint64_t, 1> bytes{plan->inputBytes.size() * sizeof kNoStray};
    WAIOPS_TRY(strays.resize(bytes));
    WAIOPS_TRY(straysRead.resize(bytes));
    submission.fill(strays[0], kNoStray);
    submission.fullBarrier();
  }
  return ok();
}

Status Executor::recordInputs(Recording &recording, const std::vector<Attachment> &inputs,
                              Haul haul) {
  bool moved = false;
  uint64_t start = 0;
  for (size_t number = 0; number < inputs.size(); start += plan->inputBytes[number++]) {
    Haul part = haul.within(start, plan->inputBytes[number]);
    if (part.bytes() == 0 || !routes.needsMoving(number))
      continue;
    Destination way = routes.destinationOf(number, inputs[number]);
    const Region &from = regionOf(inputs[number], uploads, number), &to = buffers[way.buffer];
    if (inputs[number].needsNoConversion(way.bytes))
      recordCopy(recording.submission, from, to, part);
    else if (part.first == 0)
      WAIOPS_TRY(
          recordConversion(recording, conversionOfInput(inputs[number], way, number), from, to));
    moved = true;
  }
  if (moved)
    recording.submission.fullBarrier();
  return ok();
}

Status Executor::recordOutputs(Recording &recording, const std::vector<Attachment> &outputs,
                               const Leg &leg) {
  Submission &submission = recording.submission;
  bool waited = false;
  auto waitOnce = [&] {
    if (!std::exchange(waited, true))
      submission.fullBarrier();
  };
  uint64_t start = 0;
  for (size_t number = 0; number < outputs.size(); start += plan->outputBytes[number++]) {
    Haul part = leg.outputs.within(start, plan->outputBytes[number]);
    if (part.bytes() == 0 || !routes.needsMoving(program.variant.inputs.size() + number))
      continue;
    waitOnce();
    const fb::PortT &port = *program.variant.outputs[number];
    const Region &from = buffers[port.buffer], &to = regionOf(outputs[number], readbacks, number);
    if (outputs[number].needsNoConversion(port.element_bytes))
      recordCopy(submission, from, to, part);
    else if (part.first == 0)
      WAIOPS_TRY(recordConversion(
          recording, conversionFromPort(port.element_bytes, outputs[number]), from, to));
  }
  if (leg.closes && checksInputs) {
    waitOnce();
    submission.copy(strays[0], straysRead[0], strays[0].bytes);
  }
  return ok();
}

std::vector<PlannedDispatch> Executor::dispatchesUntil(fb::Stage last) const {
  std::vector<PlannedDispatch> dispatches;
  for (const PlannedDispatch &planned : plan->dispatches)
    if (program.dispatchOf(planned).stage <= last && !routes.skips(planned.number))
      dispatches.push_back(planned);
  return dispatches;
}

Status Executor::record(Recording &recording, const Attachments &attachments, const Leg &leg) {
  Submission &submission = recording.submission;
  WAIOPS_TRY(submission.begin());
  recording.pipelines.clear();
  if (leg.opens)
    WAIOPS_TRY(recordOpening(submission));
  else
    submission.fullBarrier();
  WAIOPS_TRY(recordInputs(recording, attachments.inputs, leg.inputs));
  for (const Slice &slice : leg.slices) {
    std::vector<fb::Binding> bindings;
    for (const fb::Binding &binding : program.dispatchOf(*slice.planned).bindings)
      bindings.emplace_back(routes.resolve(slice.planned->number, binding.buffer()),
                            binding.written());
    WAIOPS_TRY(program.record(recording, slice, bindings, buffers));
  }
  WAIOPS_TRY(recordOutputs(recording, attachments.outputs, leg));
  return submission.end();
}

std::unique_ptr<Relay> Executor::relayOf(const Attachments &attachments,
                                         std::vector<PlannedDispatch> dispatches,
                                         Schedule::Ends ends) {
  return std::make_unique<Relay>(program.device, queue, options, program.pace,
                                 Schedule(program.pace, std::move(dispatches), ends),
                                 [this, attachments](Recording &recording, const Leg &leg) {
                                   return record(recording, attachments, leg);
                                 });
}

Status Executor::start(const Attachments &attachments) {
  checksInputs = needsCheck(attachments);
  return isBrief ? startBrief(attachments) : startLong(attachments);
}

Status Executor::startBrief(const Attachments &attachments) {
  auto found = std::ranges::find_if(
      recordings, [&](const Recording &recording) { return recording.attachments == attachments; });
  if (found == recordings.end()) {
    if (recordings.empty() ||
        (recordings.back().attachments && recordings.size() < kMostRecordings))
      recordings.emplace_back(program.device, queue, options);
    found = std::prev(recordings.end());
    found->attachments.reset();
    route(attachments, false);
    std::vector<PlannedDispatch> dispatches = dispatchesUntil(fb::Stage::Export);
    Leg whole{true, true, Haul::everything(), Haul::everything()};
    for (const PlannedDispatch &planned : dispatches)
      whole.slices.push_back({&planned});
    WAIOPS_TRY(record(*found, attachments, whole));
    found->attachments = attachments;
  }
  recordings.splice(recordings.begin(), recordings, found);
  return found->submission.submit();
}

Status Executor::startLong(const Attachments &attachments) {
  route(attachments, false);
  std::unique_ptr<Relay> started = relayOf(attachments, dispatchesUntil(fb::Stage::Export),
                                           {sumOf(plan->inputBytes), sumOf(plan->outputBytes)});
  // An application's later work must come after all of this, and it may wait on a thread that has
  // no right to its queue.
  WAIOPS_TRY(started->start(program.device.isBorrowed()));
  relay = std::move(started);
  return ok();
}

Status Executor::wait(const Progress &progress) {
  if (!relay)
    return recordings.front().submission.wait();
  std::unique_ptr<Relay> running = std::move(relay);
  WAIOPS_ASSIGN(Seconds time, running->finish(progress));
  isBrief = time <= program.pace.budget || program.pace.fitsOneSubmission(*plan);
  return ok();
}

Result<std::optional<StrayInput>> Executor::finish(const Progress &progress) {
  WAIOPS_TRY(wait(progress));
  WAIOPS_TRY(readbacks.makeVisibleToHost());
  if (checksInputs) {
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
  auto run = [&](std::vector<PlannedDispatch> dispatches, Schedule::Ends ends) -> Result<Seconds> {
    std::unique_ptr<Relay> running = relayOf(attachments, std::move(dispatches), ends);
    WAIOPS_TRY(running->start(false));
    return running->finish(profileOptions.progress);
  };
  checksInputs = needsCheck(attachments);
  route(attachments, true);
  WAIOPS_TRY(run(dispatchesUntil(fb::Stage::Import), {.opening = sumOf(plan->inputBytes)}));
  if (!isBrief) {
    auto runAlone = [&](const PlannedDispatch &planned) { return run({planned}, {}); };
    WAIOPS_ASSIGN(std::optional<Timings> timings,
                  profileLongCompute(program, *plan, runAlone, profileOptions));
    if (timings)
      return std::move(*timings);
  }
  Submission submission(program.device, queue, options.timeout);
  return profileCompute(program, *plan, buffers, submission, profileOptions);
}

} // namespace waiops::vulkan
