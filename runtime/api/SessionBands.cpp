// How a session plans, stages and collects a decode that runs in bands.
#include "runtime/api/Session.h"

#include "runtime/core/Text.h"

#include <algorithm>

namespace waiops {
namespace {

/// With no cap, bands keep to this if they can: larger ones gain little, and would crowd out the
/// whole tensors and other programs.
constexpr uint64_t kModestBytes = uint64_t{1} << 30;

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
  auto fits = [&](const DecodeShapes &band, std::span<const int64_t> bandScalars) -> Status {
    WAIOPS_ASSIGN(Plan sizes, sizesOf(band, bandScalars, true));
    if (!options.memoryCap && sizes.peakBytes > kModestBytes)
      return tooLarge;
    return ok();
  };
  auto prepareBand = [&](const DecodeShapes &band, std::span<const int64_t> bandScalars) {
    return prepare(band, bandScalars, true);
  };
  WAIOPS_ASSIGN(Bands bands,
                BandedDecode::choose(signature, whole, newScalars, tooLarge, fits, prepareBand));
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
    WAIOPS_TRY(requireOwn(boundOutputs[index].tensor.get(), signature.outputs[index]->name));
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
  size_t outputs = boundOutputs.size();
  for (size_t port = 0; port < heldOutputs.size(); ++port) {
    if (port < outputs && !boundOutputs[port].tensor)
      continue;
    ValueRange bound =
        port < outputs ? boundOf(*signature.outputs[port]) : boundOf(stateInput(port - outputs));
    WAIOPS_ASSIGN(heldOutputs[port],
                  uploadValue(*model->backend, banded->output(port), shapes->result(port),
                              encodingOf(*variant.outputs[port]), bound));
  }
  return ok();
}

} // namespace waiops
