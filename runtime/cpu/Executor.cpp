#include "runtime/cpu/Executor.h"

#include "runtime/core/Percentile.h"

namespace waiops::cpu {

namespace {

uint8_t *bytesOf(const Attachment &attachment) {
  return static_cast<const TensorMemory *>(attachment.memory)->pages.data();
}

/// Gives the position of the first stray.
std::optional<size_t> convert(const Attachment &from, const Destination &way, uint8_t *to,
                              const Crew &crew) {
  Encoding encoding{way.bytes, static_cast<int64_t>(-way.addend)};
  if (from.pitch != 0)
    return encodePixels({bytesOf(from), from.type.bytes, from.shape, from.pitch}, from.check,
                        encoding, to, way.pitch, crew);
  int64_t count = from.shape.elements();
  if (!from.check) {
    decodeElements(bytesOf(from), {from.type.bytes, static_cast<int64_t>(way.addend)},
                   HostView::dense({way.bytes}, to, count), crew);
    return std::nullopt;
  }
  auto stray = encodeElements(HostView::dense(from.type, bytesOf(from), count), from.check->lo,
                              from.check->hi, encoding, to, crew);
  return stray ? std::optional(stray->position) : std::nullopt;
}

} // namespace

Status Executor::prepare(Plan wanted) {
  WAIOPS_TRY(options.callerWorkspace ? program.measure(space, wanted)
                                     : program.fit(space, wanted, options.frugal));
  space.buffers.resize(routes.bufferCount());
  plan = std::move(wanted);
  return ok();
}

std::span<uint8_t> Executor::input(size_t number) {
  return {space.buffers[program.variant.inputs[number]->buffer], plan.inputBytes[number]};
}

std::span<const uint8_t> Executor::output(size_t index) {
  return {space.buffers[program.variant.outputs[index]->buffer], plan.outputBytes[index]};
}

void Executor::poison() {
  writtenBytes.assign(plan.bufferBytes.size(), 0);
  for (size_t port = 0; port < attached.inputs.size(); ++port)
    if (!attached.inputs[port].memory)
      writtenBytes[program.variant.inputs[port]->buffer] = plan.inputBytes[port];
  for (size_t number = 0; number < plan.bufferBytes.size(); ++number)
    std::fill(space.buffers[number] + writtenBytes[number],
              space.buffers[number] + plan.bufferBytes[number], 0xa5 ^ (number % 16));
  for (size_t index = 0; index < attached.outputs.size(); ++index)
    if (const Attachment &result = attached.outputs[index];
        routes.isRedirected(attached.inputs.size() + index))
      std::fill_n(bytesOf(result), result.memory->bytes, 0x97);
  std::fill_n(space.scratch, space.seats * space.seatBytes, 0xc3);
}

void Executor::route(bool ownBuffersOnly) {
  routes.choose(attached, ownBuffersOnly);
  size_t port = 0;
  for (const std::vector<Attachment> *each : {&attached.inputs, &attached.outputs})
    for (const Attachment &attachment : *each) {
      space.buffers[routes.bufferFor(port)] =
          routes.isRedirected(port) ? bytesOf(attachment) : nullptr;
      ++port;
    }
}

std::optional<StrayInput> Executor::import(Pulse &pulse, bool ownBuffersOnly) {
  route(ownBuffersOnly);
  if (options.poison)
    poison();
  for (size_t number = 0; number < attached.inputs.size(); ++number) {
    const Attachment &from = attached.inputs[number];
    if (!from.memory || !routes.needsMoving(number))
      continue;
    Destination way = routes.destinationOf(number, from);
    if (std::optional<size_t> position = convert(from, way, space.buffers[way.buffer], *this))
      return StrayInput{number, *position};
  }
  for (const PlannedDispatch &planned : plan.dispatches)
    if (program.dispatchOf(planned).stage == fb::Stage::Import && !routes.skips(planned.number))
      program.run(planned, space, pulse, &routes);
  return std::nullopt;
}

Status Executor::start(const Attachments &attachments) {
  attached = attachments;
  return ok();
}

Result<std::optional<StrayInput>> Executor::finish(const Progress &progress) {
  Pulse pulse(progress, plan.dispatches);
  if (std::optional<StrayInput> stray = import(pulse, false))
    return stray;
  for (const PlannedDispatch &planned : plan.dispatches)
    if (program.dispatchOf(planned).stage != fb::Stage::Import && !routes.skips(planned.number))
      program.run(planned, space, pulse, &routes);
  WAIOPS_TRY(pulse.status());
  for (size_t index = 0; index < attached.outputs.size(); ++index)
    if (attached.outputs[index].memory && routes.needsMoving(attached.inputs.size() + index))
      std::ranges::copy(output(index), bytesOf(attached.outputs[index]));
  return std::optional<StrayInput>();
}

Result<Timings> Executor::profile(const Attachments &attachments,
                                  const ProfileOptions &profileOptions) {
  using Clock = std::chrono::steady_clock;
  using Microseconds = std::chrono::duration<double, std::micro>;
  constexpr size_t kLeastDecodes = 3;

  attached = attachments;
  Pulse pulse(profileOptions.progress, plan.dispatches);
  if (import(pulse, true))
    return Failure{Code::Usage, "a tensor to profile with has an element out of range"};
  Timings profile{.decodesPerSubmission = 1};
  for (const PlannedDispatch &planned : plan.dispatches)
    if (program.dispatchOf(planned).stage == fb::Stage::Compute)
      profile.kernels.push_back({program.dispatchOf(planned).name, planned});

  std::vector<double> decodes;
  std::vector<std::vector<double>> times;
  auto sample = [&](std::chrono::milliseconds duration, size_t least) {
    decodes.clear();
    times.assign(profile.kernels.size(), {});
    Clock::time_point end = Clock::now() + duration;
    while (!pulse.isCancelled() && (decodes.size() < least || Clock::now() < end)) {
      decodes.push_back(0);
      for (size_t index = 0; index < times.size(); ++index) {
        Clock::time_point start = Clock::now();
        program.run(profile.kernels[index].dispatch, space, pulse);
        decodes.back() += times[index].emplace_back(Microseconds(Clock::now() - start).count());
      }
    }
  };
  sample(profileOptions.warmUp, 1);
  sample(profileOptions.measure, kLeastDecodes);
  WAIOPS_TRY(pulse.status());

  profile.medianMicroseconds = percentile(decodes, 0.5);
  profile.p95Microseconds = percentile(decodes, 0.95);
  profile.submissions = decodes.size();
  for (size_t index = 0; index < times.size(); ++index)
    profile.kernels[index].medianMicroseconds = percentile(times[index], 0.5);
  return profile;
}

} // namespace waiops::cpu
