#include "runtime/vulkan/Program.h"

#include "runtime/core/Text.h"
#include "runtime/vulkan/Executor.h"
#include "runtime/vulkan/FirstWorkgroup.h"
#include "runtime/vulkan/Transfers.h"

namespace waiops::vulkan {

Program::Program(Device &device, Pipelines &pipelines, const fb::BundleT &bundle,
                 const fb::VariantT &variant)
    : device(device), pipelines(pipelines), bundle(bundle), variant(variant),
      pace(variant, kindOf(device.capabilities), computeUnitsOf(device.capabilities),
           Pace::chosenBudget()),
      resident(device, MemoryUse::Device) {}

Status Program::load() {
  if (variant.probe)
    WAIOPS_TRY(probe());
  for (const auto &dispatch : variant.dispatches)
    dispatchPipelines.push_back(
        pipelines.find(*variant.kernels[dispatch->kernel], dispatch->bindings.size()));
  return initialise();
}

Status Program::probe() {
  const std::vector<uint32_t> &expected = variant.probe->expected;
  uint64_t bytes = expected.size() * sizeof(uint32_t);
  std::shared_ptr<Pipeline> pipeline = pipelines.find(*variant.kernels[variant.probe->kernel], 1);
  WAIOPS_TRY(pipelines.build({pipeline.get()}));
  BufferSet buffer(device, MemoryUse::Device);
  WAIOPS_TRY(buffer.resize(std::array{roundUp(bytes, kBufferUnit)}));

  Submission submission(device, device.anyQueue());
  WAIOPS_TRY(submission.begin());
  submission.fill(buffer[0], ~expected.front());
  submission.fullBarrier();
  submission.dispatch(*pipeline, std::array{fb::Binding(0, true)}, buffer.all(), {.workgroups = 1});
  WAIOPS_TRY(submission.end());
  WAIOPS_TRY(submission.run());

  std::vector<uint32_t> words(expected.size());
  WAIOPS_TRY(
      Transfers(device).download(buffer[0], {reinterpret_cast<uint8_t *>(words.data()), bytes}));
  auto [found, wanted] = std::ranges::mismatch(words, expected);
  if (found == words.end())
    return ok();
  return Failure{Code::NoDevice, joinText("its probe gives ", *found, " at word ",
                                          found - words.begin(), ", and it relies on ", *wanted)};
}

Status Program::initialise() {
  WAIOPS_ASSIGN(Plan plan, planInitialisers(bundle, variant, computeUnitsOf(device.capabilities)));
  WAIOPS_TRY(buildPipelines(plan));

  // What only the initialisers bind, usually the source graph, is freed when they are done.
  std::vector<uint64_t> lasting(variant.buffers.size()), passing(variant.buffers.size());
  for (const auto &dispatch : variant.dispatches) {
    for (const fb::Binding &binding : dispatch->bindings) {
      uint32_t number = binding.buffer();
      passing[number] = 0;
      (dispatch->stage == fb::Stage::Initialise ? passing : lasting)[number] =
          plan.bufferBytes[number];
    }
  }
  BufferSet temporary(device, MemoryUse::Device);
  WAIOPS_TRY(resident.resize(lasting));
  WAIOPS_TRY(temporary.resize(passing));
  std::vector<Region> buffers = buffersWith(temporary);

  auto recordLeg = [&](Recording &recording, const Leg &leg) -> Status {
    WAIOPS_TRY(recording.submission.begin());
    if (leg.opens)
      WAIOPS_TRY(recordFilling(recording.submission, buffers));
    recording.submission.fullBarrier();
    for (const Slice &slice : leg.slices)
      WAIOPS_TRY(record(recording, slice, dispatchOf(*slice.planned).bindings, buffers));
    return recording.submission.end();
  };
  ExecutorOptions options;
  Relay relay(device, device.anyQueue(), options, pace,
              Schedule(pace, std::move(plan.dispatches), {.opening = 0}), recordLeg);
  WAIOPS_TRY(relay.start(false));
  WAIOPS_TRY(relay.finish({}));
  return ok();
}

Status Program::recordFilling(Submission &submission, std::span<const Region> buffers) {
  Transfers transfers(device);
  for (size_t number = 0; number < buffers.size(); ++number) {
    fb::BufferKind kind = variant.buffers[number]->kind;
    if (buffers[number].bytes == 0)
      continue;
    if (kind == fb::BufferKind::Resident)
      submission.fill(buffers[number], 0);
    else
      WAIOPS_TRY(transfers.upload(
          kind == fb::BufferKind::Source ? bundle.source : variant.constants, buffers[number]));
  }
  return ok();
}

uint64_t Program::residentBytes() const {
  uint64_t bytes = 0;
  for (const Region &region : resident.all())
    bytes += region.bytes;
  return bytes;
}

Result<std::unique_ptr<waiops::Executor>> Program::createExecutor(const ExecutorOptions &options) {
  return std::unique_ptr<waiops::Executor>(std::make_unique<Executor>(*this, options));
}

Status Program::buildPipelines(const Plan &plan) const {
  std::vector<Pipeline *> wanted;
  for (const PlannedDispatch &planned : plan.dispatches)
    wanted.push_back(dispatchPipelines[planned.number].get());
  return pipelines.build(std::move(wanted));
}

std::vector<Region> Program::buffersWith(const BufferSet &others) const {
  std::vector<Region> buffers = resident.all();
  for (size_t number = 0; number < buffers.size(); ++number)
    if (buffers[number].bytes == 0)
      buffers[number] = others[number];
  return buffers;
}

void Program::record(Submission &submission, const PlannedDispatch &planned,
                     std::span<const Region> buffers) const {
  submission.dispatch(pipelineOf(planned), dispatchOf(planned).bindings, buffers, planned);
}

Status Program::record(Recording &recording, const Slice &slice,
                       std::span<const fb::Binding> bindings,
                       std::span<const Region> buffers) const {
  const Pipeline *pipeline = &pipelineOf(*slice.planned);
  if (slice.startsMidway()) {
    fb::KernelT kernel = *variant.kernels[dispatchOf(*slice.planned).kernel];
    WAIOPS_ASSIGN(kernel.code, addFirstWorkgroup(kernel.code, kFirstWorkgroupParameter));
    WAIOPS_ASSIGN(pipeline, pipelineFor(recording, kernel, bindings.size()));
  }
  recording.submission.dispatch(*pipeline, bindings, buffers, pace.narrowed(slice));
  return ok();
}

Result<const Pipeline *> Program::pipelineFor(Recording &recording, const fb::KernelT &kernel,
                                              size_t bindings) const {
  Pipeline *pipeline = recording.pipelines.emplace_back(pipelines.find(kernel, bindings)).get();
  WAIOPS_TRY(pipelines.build({pipeline}));
  return pipeline;
}

} // namespace waiops::vulkan
