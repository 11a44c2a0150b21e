#include "runtime/api/Session.h"

#include "runtime/core/Text.h"

#include <algorithm>
#include <numeric>

namespace waiops {
namespace {

template <class... Parts> Failure misuse(const Parts &...parts) {
  return {Code::Usage, joinText(parts...)};
}

Encoding encodingOf(const fb::PortT &port) { return {port.element_bytes, port.offset}; }

/// `Value` is an output or a state.
template <class Value>
Result<HostView> destinationOf(const HostBuffer &buffer, const Shape &shape, const Value &value) {
  if (!buffer.type.holds(value.lo, value.hi))
    return misuse("the buffer for '", value.name, "' is of ", buffer.type.name(),
                  ", which does not hold its bound, ", value.lo, "..", value.hi);
  return viewOf(buffer, shape, Access::Write, value.name);
}

} // namespace

Status checkIndex(size_t index, size_t count, std::string_view what) {
  if (index >= count)
    return misuse("there is no ", what, " ", index, ": the count is ", count);
  return ok();
}

Session::Session(std::shared_ptr<Model> loaded, std::optional<uint64_t> memoryCap)
    : model(std::move(loaded)), signature(*model->bundle->signature), variant(*model->variant),
      memoryCap(memoryCap), passedInputs(passedInputNumbers(signature)),
      stateInputs(stateInputNumbers(signature)), boundInputs(passedInputs.size()),
      boundOutputs(signature.outputs.size()), stateShapes(stateInputs.size()) {}

Result<std::unique_ptr<Session>> Session::create(std::shared_ptr<Model> model,
                                                 SessionOptions options) {
  options.executor.frugal = options.memoryCap.has_value();
  std::unique_ptr<Session> session(new Session(std::move(model), options.memoryCap));
  WAIOPS_ASSIGN(session->executor, session->model->program->createExecutor(options.executor));
  return session;
}

Status Session::requireIdle() const {
  if (running)
    return misuse("a decode is running: wait for it first");
  return ok();
}

Status Session::requireShapes() const {
  if (!shapes)
    return misuse("the session has no plan: reshape it first");
  return ok();
}

bool Session::statesFitPlan() const {
  for (size_t index = 0; index < stateInputs.size(); ++index) {
    const fb::InputT &input = *signature.inputs[stateInputs[index]];
    Shape first = firstStateShape(input, shapes->inputs[input.state->like]);
    if (stateShapes[index].value_or(first) != shapes->inputs[stateInputs[index]])
      return false;
  }
  return true;
}

Status Session::reshape(std::span<const Shape> inputs, std::span<const int64_t> newScalars) {
  WAIOPS_TRY(requireIdle());
  std::ranges::fill(boundInputs, HostView{});
  std::ranges::fill(boundOutputs, HostView{});
  auto planned = [&](const Shape &shape, size_t number) { return shape == shapes->inputs[number]; };
  if (shapes && std::ranges::equal(inputs, passedInputs, planned) &&
      std::ranges::equal(newScalars, scalars) && statesFitPlan())
    return ok();
  shapes.reset();
  return plan(inputs, newScalars);
}

Status Session::plan(std::span<const Shape> inputs, std::span<const int64_t> newScalars) {
  WAIOPS_ASSIGN(DecodeShapes decode,
                evaluateSignature(signature, {inputs, newScalars, stateShapes}));
  WAIOPS_ASSIGN(Plan sizes,
                planDecode(variant, decode, newScalars, model->backend->computeUnits()));
  if (memoryCap && sizes.peakBytes > *memoryCap)
    return Failure{Code::DeviceLimit,
                   joinText("the decode needs ", sizes.peakBytes,
                            " bytes of working memory, and the cap is ", *memoryCap)};
  needs.peakBytes = sizes.peakBytes;
  needs.deviceBytes = std::accumulate(sizes.bufferBytes.begin(), sizes.bufferBytes.end(),
                                      model->program->residentBytes());
  for (size_t index = 0; index < stateInputs.size(); ++index)
    needs.deviceBytes +=
        sizes.inputBytes[stateInputs[index]] + sizes.outputBytes[boundOutputs.size() + index];

  WAIOPS_TRY(executor->prepare(std::move(sizes)));
  scalars.assign(newScalars.begin(), newScalars.end());
  shapes = std::move(decode);
  return ok();
}

Result<Shape> Session::outputShape(size_t index) const {
  WAIOPS_TRY(requireShapes());
  WAIOPS_TRY(checkIndex(index, boundOutputs.size(), "output"));
  return shapes->outputs[index];
}

Result<MemoryNeeds> Session::memory() const {
  WAIOPS_TRY(requireShapes());
  return needs;
}

Status Session::bindInput(size_t index, const HostBuffer &buffer) {
  WAIOPS_TRY(requireIdle());
  WAIOPS_TRY(requireShapes());
  WAIOPS_TRY(checkIndex(index, boundInputs.size(), "input"));
  size_t number = passedInputs[index];
  WAIOPS_ASSIGN(boundInputs[index], viewOf(buffer, shapes->inputs[number], Access::Read,
                                           signature.inputs[number]->name));
  return ok();
}

Status Session::bindOutput(size_t index, const HostBuffer &buffer) {
  WAIOPS_TRY(requireIdle());
  WAIOPS_ASSIGN(Shape shape, outputShape(index));
  WAIOPS_ASSIGN(boundOutputs[index], destinationOf(buffer, shape, *signature.outputs[index]));
  return ok();
}

Status Session::encodeInput(size_t number, const Shape &shape, const HostView &from,
                            void *to) const {
  const fb::InputT &input = *signature.inputs[number];
  if (auto stray =
          encodeElements(from, input.lo, input.hi, encodingOf(*variant.inputs[number]), to))
    return elementOutOfRange(signature, number, shape, stray->position, stray->value);
  return ok();
}

Status Session::stageInputs() {
  if (!statesFitPlan())
    return misuse("a state's sides have changed: reshape the session first");
  for (size_t index = 0; index < passedInputs.size(); ++index)
    if (!boundInputs[index].first)
      return misuse("input '", signature.inputs[passedInputs[index]]->name, "' is not bound");
  for (size_t index = 0; index < passedInputs.size(); ++index)
    WAIOPS_TRY(encodeInput(passedInputs[index], shapes->inputs[passedInputs[index]],
                           boundInputs[index], executor->input(index).data()));

  for (size_t index = 0; index < stateInputs.size(); ++index) {
    if (stateShapes[index])
      continue;
    const Shape &shape = shapes->inputs[stateInputs[index]];
    std::vector<int64_t> first(shape.elements(), signature.inputs[stateInputs[index]]->state->init);
    WAIOPS_TRY(uploadState(index, shape, HostView::dense({}, first.data(), shape.elements())));
  }
  return ok();
}

Status Session::submit() {
  WAIOPS_TRY(requireIdle());
  WAIOPS_TRY(requireShapes());
  for (size_t index = 0; index < boundOutputs.size(); ++index)
    if (!boundOutputs[index].first)
      return misuse("output '", signature.outputs[index]->name, "' is not bound");
  WAIOPS_TRY(stageInputs());
  WAIOPS_TRY(executor->start());
  running = true;
  return ok();
}

Status Session::wait() {
  if (!running)
    return misuse("no decode is running: submit one first");
  running = false;
  WAIOPS_TRY(executor->finish());
  for (size_t index = 0; index < boundOutputs.size(); ++index)
    decodeElements(executor->output(index).data(), encodingOf(*variant.outputs[index]),
                   boundOutputs[index]);
  std::ranges::copy(shapes->nextStates, stateShapes.begin());
  return ok();
}

Result<Timings> Session::profile(const ProfileOptions &options) {
  WAIOPS_TRY(requireIdle());
  WAIOPS_TRY(requireShapes());
  WAIOPS_TRY(stageInputs());
  return executor->profile(options);
}

Status Session::resetState() {
  WAIOPS_TRY(requireIdle());
  std::ranges::fill(stateShapes, std::optional<Shape>());
  return ok();
}

Result<Shape> Session::stateShape(size_t index) const {
  WAIOPS_TRY(requireIdle());
  WAIOPS_TRY(checkIndex(index, stateInputs.size(), "state"));
  return stateShapes[index].value_or(Shape{});
}

Status Session::readState(size_t index, const HostBuffer &buffer) {
  WAIOPS_ASSIGN(Shape shape, stateShape(index));
  const fb::InputT &input = *signature.inputs[stateInputs[index]];
  if (!stateShapes[index])
    return misuse("state '", input.name, "' has no value yet");
  WAIOPS_ASSIGN(HostView view, destinationOf(buffer, shape, input));
  Encoding encoding = encodingOf(*variant.inputs[stateInputs[index]]);
  std::vector<uint8_t> bytes(shape.elements() * encoding.bytes);
  WAIOPS_TRY(executor->readState(index, bytes));
  decodeElements(bytes.data(), encoding, view);
  return ok();
}

Status Session::uploadState(size_t index, const Shape &shape, const HostView &from) {
  size_t number = stateInputs[index];
  std::vector<uint8_t> bytes(shape.elements() * variant.inputs[number]->element_bytes);
  WAIOPS_TRY(encodeInput(number, shape, from, bytes.data()));
  return executor->writeState(index, bytes);
}

Status Session::writeState(size_t index, const Shape &shape, const HostBuffer &buffer) {
  WAIOPS_TRY(stateShape(index));
  size_t number = stateInputs[index];
  // A decode may leave a state that is past its declared sides, which only the next one refuses.
  // So that such a sequence can be moved here, only sides that no decode can leave are refused now.
  if (Status status = checkInputShape(signature, number, shape); !status)
    if (status.failure().code != Code::TooLarge ||
        static_cast<uint64_t>(shape.height) > signature.max_elems / shape.channels / shape.width)
      return status;
  WAIOPS_ASSIGN(HostView view, viewOf(buffer, shape, Access::Read, signature.inputs[number]->name));
  WAIOPS_TRY(uploadState(index, shape, view));
  stateShapes[index] = shape;
  return ok();
}

} // namespace waiops
