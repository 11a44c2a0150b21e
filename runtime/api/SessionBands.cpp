// How a session plans, stages and collects a decode that runs in bands.
#include "runtime/api/Session.h"

#include "runtime/api/BandChoice.h"
#include "runtime/core/Text.h"

#include <algorithm>
#include <numeric>

namespace waiops {
namespace {

Status requireOwn(const DeviceTensor *tensor, const std::string &name) {
  if (tensor && tensor->isApplications)
    return Failure{
        Code::DeviceLimit,
        joinText("the decode runs in bands, which pass through the host, and '", name,
                 "' is bound to an application's VkBuffer; bind host memory or a waiops_tensor")};
  return ok();
}

std::optional<uint64_t> peakBytesOf(const Result<Plan> &sizes) {
  return sizes ? std::optional(sizes->peakBytes) : std::nullopt;
}

} // namespace

Result<Plan> Session::sizesOf(const Bands &bands) const {
  WAIOPS_ASSIGN(Plan sizes, planDecode(variant, bands.shapes, bands.scalars,
                                       model->backend->computeUnits(), bands.fixedHeights));
  sizes.statesCrossHost = true;
  // The whole inputs and outputs lie elsewhere, so a band's are working memory too.
  sizes.peakBytes = std::reduce(sizes.bufferBytes.begin(), sizes.bufferBytes.end());
  return sizes;
}

Status Session::planBands(const DecodeShapes &whole, std::span<const int64_t> newScalars,
                          const Result<Plan> &wholeSizes, const Failure &tooLarge) {
  BandTrial trial{.tooLarge = tooLarge,
                  .cap = options.memoryCap,
                  .wholeBytes = peakBytesOf(wholeSizes),
                  .peakBytes = [&](const Bands &bands) { return peakBytesOf(sizesOf(bands)); },
                  .prepare = [&](const Bands &bands) -> Status {
                    WAIOPS_ASSIGN(Plan sizes, sizesOf(bands));
                    return prepare(std::move(sizes));
                  }};
  WAIOPS_ASSIGN(Bands bands, chooseBands(signature, whole, newScalars, trial));
  banded.emplace(std::move(bands), variant, *executor, options.executor.poison);
  needs.bands = banded->count();
  return ok();
}

Status Session::stageWhole(size_t number, const TensorValue &value) {
  WAIOPS_TRY(requireFits(number, value));
  const Shape &shape = shapes->inputs[number];
  ElementType type = ElementType::narrowest(value.bound);
  std::vector<uint8_t> bytes(shape.elements() * type.bytes);
  HostView view = HostView::dense(type, bytes.data(), shape.elements());
  WAIOPS_TRY(value.read(view));
  return encodeInput(number, shape, view, banded->input(number).data());
}

Status Session::reserveTensor(size_t index) {
  const std::string &name = signature.outputs[index]->name;
  WAIOPS_TRY(requireOwn(resultTensor(index), name));
  TensorValue &held = heldOutputs[index];
  auto memory = model->backend->allocate(roundUp(held.bytes(), kBufferUnit));
  if (memory.failedWith(Code::DeviceLimit))
    return Failure{Code::DeviceLimit,
                   joinText("the waiops_tensor for '", name, "' must be whole on the device, but ",
                            memory.failure().message, "; bind host memory instead")};
  WAIOPS_ASSIGN(held.memory, std::move(memory));
  return ok();
}

Status Session::stageBands() {
  for (size_t number = 0; number < heldOutputs.size(); ++number) {
    heldOutputs[number] = denseValue(shapes->result(number), encodingOf(*variant.outputs[number]),
                                     resultBound(number));
    if (resultTensor(number))
      WAIOPS_TRY(reserveTensor(number));
  }
  for (size_t index = 0; index < passedInputs.size(); ++index) {
    size_t number = passedInputs[index];
    const Binding &bound = boundInputs[index];
    WAIOPS_TRY(requireOwn(bound.tensor.get(), signature.inputs[number]->name));
    WAIOPS_TRY(bound.tensor ? stageWhole(number, bound.tensor->value())
                            : encodeInput(number, shapes->inputs[number], bound.view,
                                          banded->input(number).data()));
  }
  for (size_t index = 0; index < states.size(); ++index) {
    size_t number = stateInputs[index];
    WAIOPS_TRY(states[index] ? stageWhole(number, states[index])
                             : encodeInput(number, shapes->inputs[number], initialState(index),
                                           banded->input(number).data()));
  }
  return ok();
}

Status Session::runBands() {
  WAIOPS_TRY(banded->run(options.progress));
  for (size_t number = 0; number < heldOutputs.size(); ++number) {
    std::span<const uint8_t> bytes = banded->output(number);
    TensorValue &held = heldOutputs[number];
    if (resultTensor(number)) {
      WAIOPS_TRY(held.memory->write(bytes));
    } else if (number >= boundOutputs.size()) {
      // The next decode's bands would only fetch it back, and it may not fit the device at all.
      auto copy = std::make_unique_for_overwrite<uint8_t[]>(bytes.size());
      std::ranges::copy(bytes, copy.get());
      held.hostCopy = std::move(copy);
    }
  }
  return ok();
}

} // namespace waiops
