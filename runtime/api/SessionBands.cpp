// How a session plans, stages and collects a decode that runs in bands.
#include "runtime/api/Session.h"

#include "runtime/core/Text.h"

#include <algorithm>

namespace waiops {
namespace {

Status requireOwn(const DeviceTensor *tensor, const std::string &name) {
  if (tensor && tensor->isApplications)
    return Failure{Code::DeviceLimit,
                   joinText("the decode runs in bands, which pass through the host, and '", name,
                            "' is bound to an application's VkBuffer")};
  return ok();
}

} // namespace

Status Session::planBands(const DecodeShapes &whole, std::span<const int64_t> newScalars,
                          const Failure &tooLarge) {
  BandedDecode::Trial trial{
      .peakBytes = [&](const Bands &bands) -> Result<uint64_t> {
        WAIOPS_ASSIGN(Plan sizes, sizesOf(bands.shapes, bands.scalars, true));
        return sizes.peakBytes;
      },
      .prepare = [&](const Bands &bands) { return prepare(bands.shapes, bands.scalars, true); },
      .hasCap = options.memoryCap.has_value()};
  WAIOPS_ASSIGN(Bands bands, BandedDecode::choose(signature, whole, newScalars, tooLarge, trial));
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

Status Session::stageBands() {
  for (size_t index = 0; index < boundOutputs.size(); ++index)
    WAIOPS_TRY(requireOwn(resultTensor(index), resultName(index)));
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
    if (!staysOnDevice(number))
      continue;
    Result<TensorValue> value =
        uploadValue(*model->backend, banded->output(number), shapes->result(number),
                    encodingOf(*variant.outputs[number]), resultBound(number));
    if (!value)
      return Failure{value.failure().code,
                     joinText("'", resultName(number),
                              "' must stay whole on the device: ", value.failure().message)};
    heldOutputs[number] = std::move(*value);
  }
  return ok();
}

} // namespace waiops
