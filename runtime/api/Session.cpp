#include "runtime/api/Session.h"

#include "runtime/core/Routes.h"
#include "runtime/core/Text.h"

#include <algorithm>
#include <numeric>

namespace waiops {
namespace {

template <class... Parts> Failure misuse(const Parts &...parts) {
  return {Code::Usage, joinText(parts...)};
}

std::string describe(const Shape &shape) {
  return joinText(shape.channels, "x", shape.height, "x", shape.width);
}

Status checkSameShape(const Shape &found, const Shape &planned, const std::string &name) {
  if (found != planned)
    return misuse("the tensor for '", name, "' is ", describe(found),
                  ", and the session is reshaped for ", describe(planned));
  return ok();
}

uint64_t wrappingDifference(int64_t left, int64_t right) {
  return static_cast<uint64_t>(left) - static_cast<uint64_t>(right);
}

Attachment attachmentOf(const TensorValue &value, uint64_t addend) {
  return {value.memory.get(), value.memory->identity,
          value.shape,        value.type,
          value.placement,    addend,
          std::nullopt,       value.pitch};
}

} // namespace

Status checkIndex(size_t index, size_t count, std::string_view what) {
  if (index >= count)
    return misuse("there is no ", what, " ", index, ": the count is ", count);
  return ok();
}

Session::Session(std::shared_ptr<Model> loaded, const SessionOptions &options)
    : model(std::move(loaded)), signature(*model->bundle->signature), variant(*model->variant),
      options(options), passedInputs(passedInputNumbers(signature)),
      stateInputs(stateInputNumbers(signature)), boundInputs(passedInputs.size()),
      boundOutputs(signature.outputs.size()), states(stateInputs.size()),
      heldInputs(variant.inputs.size()), heldOutputs(variant.outputs.size()),
      pools(variant.outputs.size()), holders(firstHolders(variant)), resultMemory(holders.size()) {
  attachments.inputs.resize(variant.inputs.size());
  attachments.outputs.resize(variant.outputs.size());
}

Result<std::unique_ptr<Session>> Session::create(std::shared_ptr<Model> model,
                                                 SessionOptions options) {
  options.executor.frugal = options.memoryCap.has_value();
  if (model->backend->target().backend == Target::Backend::Cpu)
    options.durableState = false; // Its memory is the host's already.
  std::unique_ptr<Session> session(new Session(std::move(model), options));
  WAIOPS_ASSIGN(session->executor, session->model->program->createExecutor(options.executor));
  return session;
}

ValueRange Session::resultBound(size_t number) const {
  size_t outputs = boundOutputs.size();
  return number < outputs ? boundOf(*signature.outputs[number])
                          : boundOf(stateInput(number - outputs));
}

const DeviceTensor *Session::resultTensor(size_t number) const {
  return number < boundOutputs.size() ? boundOutputs[number].tensor.get() : nullptr;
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

Status Session::requireBindable(size_t index, size_t count, std::string_view what) const {
  WAIOPS_TRY(requireIdle());
  WAIOPS_TRY(requireShapes());
  return checkIndex(index, count, what);
}

Status Session::requireSameDevice(const DeviceTensor &tensor) const {
  if (tensor.backend != model->backend)
    return misuse("the tensor belongs to another waiops_device than the session's model");
  return ok();
}

bool Session::statesFitPlan() const {
  for (size_t index = 0; index < stateInputs.size(); ++index) {
    const fb::InputT &input = stateInput(index);
    Shape first = firstStateShape(input, shapes->inputs[input.state->like]);
    if ((states[index] ? states[index].shape : first) != shapes->inputs[stateInputs[index]])
      return false;
  }
  return true;
}

Status Session::reshape(std::span<const Shape> inputs, std::span<const int64_t> newScalars) {
  WAIOPS_TRY(requireIdle());
  std::ranges::fill(boundInputs, Binding{});
  std::ranges::fill(boundOutputs, Binding{});
  workspaceBound = false;
  auto planned = [&](const Shape &shape, size_t number) { return shape == shapes->inputs[number]; };
  if (shapes && std::ranges::equal(inputs, passedInputs, planned) &&
      std::ranges::equal(newScalars, scalars) && statesFitPlan())
    return ok();
  shapes.reset();
  return plan(inputs, newScalars);
}

Status Session::plan(std::span<const Shape> inputs, std::span<const int64_t> newScalars) {
  std::vector<std::optional<Shape>> stateShapes;
  for (const TensorValue &state : states)
    stateShapes.push_back(state ? std::optional(state.shape) : std::nullopt);
  WAIOPS_ASSIGN(DecodeShapes decode,
                evaluateSignature(signature, {inputs, newScalars, stateShapes}));
  banded.reset();
  Result<Plan> sizes = planDecode(variant, decode, newScalars, model->backend->computeUnits());
  Status whole = sizes ? prepareWhole(*sizes, decode) : sizes.failure();
  WAIOPS_TRY(whole.failedWith(Code::DeviceLimit)
                 ? planBands(decode, newScalars, sizes, whole.failure())
                 : whole);
  scalars.assign(newScalars.begin(), newScalars.end());
  shapes = std::move(decode);
  return ok();
}

Status Session::prepare(Plan sizes) {
  if (options.memoryCap && sizes.peakBytes > *options.memoryCap)
    return Failure{Code::DeviceLimit,
                   joinText("the decode needs ", sizes.peakBytes,
                            " bytes of working memory, and the cap is ", *options.memoryCap)};
  needs = {.peakBytes = sizes.peakBytes};
  needs.deviceBytes = std::accumulate(sizes.bufferBytes.begin(), sizes.bufferBytes.end(),
                                      model->program->residentBytes());
  WAIOPS_TRY(executor->prepare(std::move(sizes)));
  needs.workspaceBytes = executor->workspaceBytes();
  return ok();
}

Status Session::prepareWhole(const Plan &sizes, const DecodeShapes &whole) {
  WAIOPS_TRY(prepare(sizes));
  for (size_t index = 0; index < stateInputs.size(); ++index)
    for (const Shape &shape : {whole.inputs[stateInputs[index]], whole.nextStates[index]})
      needs.deviceBytes +=
          resultAt(*variant.outputs[boundOutputs.size() + index], shape, {}).bytes();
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
  WAIOPS_TRY(requireBindable(index, boundInputs.size(), "input"));
  size_t number = passedInputs[index];
  WAIOPS_ASSIGN(HostView view, viewOf(buffer, shapes->inputs[number], Access::Read,
                                      signature.inputs[number]->name));
  boundInputs[index] = {view};
  return ok();
}

Status Session::bindOutput(size_t index, const HostBuffer &buffer) {
  WAIOPS_TRY(requireBindable(index, boundOutputs.size(), "output"));
  const fb::OutputT &output = *signature.outputs[index];
  WAIOPS_ASSIGN(HostView view,
                destinationOf(buffer, shapes->outputs[index], boundOf(output), output.name));
  boundOutputs[index] = {view};
  return ok();
}

Status Session::bindInput(size_t index, std::shared_ptr<DeviceTensor> tensor) {
  WAIOPS_TRY(requireBindable(index, boundInputs.size(), "input"));
  WAIOPS_TRY(requireSameDevice(*tensor));
  boundInputs[index] = {.tensor = std::move(tensor)};
  return ok();
}

Status Session::bindOutput(size_t index, std::shared_ptr<DeviceTensor> tensor) {
  WAIOPS_TRY(requireBindable(index, boundOutputs.size(), "output"));
  WAIOPS_TRY(requireSameDevice(*tensor));
  if (tensor->isApplications) {
    const fb::OutputT &output = *signature.outputs[index];
    TensorValue value = tensor->value();
    WAIOPS_TRY(checkSameShape(value.shape, shapes->outputs[index], output.name));
    WAIOPS_TRY(checkHolds(value.type, boundOf(output), output.name));
    WAIOPS_TRY(value.placement->requireWritable(value.shape, output.name));
  }
  boundOutputs[index] = {.tensor = std::move(tensor)};
  return ok();
}

Status Session::bindWorkspace(void *data, size_t bytes) {
  WAIOPS_TRY(requireIdle());
  WAIOPS_TRY(requireShapes());
  if (!options.executor.callerWorkspace)
    return misuse("the session has its own workspace: create it with caller_workspace");
  if (needs.workspaceBytes == 0)
    return ok();
  if (!data || reinterpret_cast<uintptr_t>(data) % kWorkspaceAlignment != 0)
    return misuse("the workspace is null, or not aligned to ", kWorkspaceAlignment, " bytes");
  if (bytes < needs.workspaceBytes)
    return misuse("the workspace has ", bytes, " bytes, and needs ", needs.workspaceBytes);
  executor->setWorkspace(static_cast<uint8_t *>(data));
  workspaceBound = true;
  return ok();
}

Status Session::encodeInput(size_t number, const Shape &shape, const HostView &from,
                            void *to) const {
  const fb::InputT &input = *signature.inputs[number];
  if (auto stray = encodeElements(from, input.lo, input.hi, encodingOf(*variant.inputs[number]), to,
                                  *executor))
    return elementOutOfRange(signature, number, shape, stray->position, stray->value);
  return ok();
}

Failure Session::refuse(StrayInput stray) const {
  const TensorValue &held = heldInputs[stray.number];
  std::string value = "a value out of range";
  if (!held.placement)
    if (auto elements = held.elements())
      value = std::to_string((*elements)[stray.position]);
  return elementOutOfRange(signature, stray.number, held.shape, stray.position, value);
}

HostView Session::initialState(size_t index) const {
  return {.first = &stateInput(index).state->init,
          .inner = {shapes->inputs[stateInputs[index]].elements(), 0}};
}

Status Session::requireFits(size_t number, const TensorValue &value) const {
  const std::string &name = signature.inputs[number]->name;
  if (!value)
    return misuse("the tensor for '", name, "' has no value yet");
  return checkSameShape(value.shape, shapes->inputs[number], name);
}

Status Session::attachInput(size_t number, TensorValue value) {
  WAIOPS_TRY(requireFits(number, value));
  const fb::InputT &input = *signature.inputs[number];
  const TensorValue &held = heldInputs[number] = std::move(value);
  Attachment &attachment = attachments.inputs[number];
  attachment = attachmentOf(held, wrappingDifference(held.offset, variant.inputs[number]->offset));
  if (held.isProvenWithin(boundOf(input)))
    return ok();
  int64_t lo = std::max(input.lo, held.bound.lo), hi = std::min(input.hi, held.bound.hi);
  if (lo > hi)
    return refuse({number, 0});
  // A state's bound is its declared range, which may be far wider than what stores it.
  auto stored = [&](__int128 end) {
    return static_cast<int64_t>(std::clamp<__int128>(end - held.offset, INT64_MIN, INT64_MAX));
  };
  attachment.check = {stored(lo), stored(hi)};
  return ok();
}

Result<std::shared_ptr<DeviceMemory>> Session::memoryForResult(size_t number, uint64_t bytes) {
  // An output may be an input, or another output. Values never change, so they can share.
  size_t first = holders[heldInputs.size() + number];
  if (first < heldInputs.size() && liesAsHeld(attachments.inputs[first], *variant.inputs[first]))
    return heldInputs[first].memory;
  if (!resultMemory[first]) {
    WAIOPS_ASSIGN(resultMemory[first], pools[number].take(*model->backend, bytes));
  }
  return resultMemory[first];
}

Status Session::attachOutput(size_t number) {
  const fb::PortT &port = *variant.outputs[number];
  TensorValue &held = heldOutputs[number];
  if (const DeviceTensor *tensor = resultTensor(number); tensor && tensor->isApplications) {
    held = tensor->value();
  } else {
    held = resultAt(port, shapes->result(number), resultBound(number));
    WAIOPS_ASSIGN(held.memory, memoryForResult(number, held.bytes()));
  }
  attachments.outputs[number] = attachmentOf(held, wrappingDifference(port.offset, held.offset));
  return ok();
}

Status Session::stage() {
  letGo(); // An exception may have left some held.
  if (!statesFitPlan())
    return misuse("a state's sides have changed: reshape the session first");
  if (options.executor.callerWorkspace && needs.workspaceBytes != 0 && !workspaceBound)
    return misuse("the workspace is not bound");
  for (size_t index = 0; index < passedInputs.size(); ++index)
    if (!boundInputs[index])
      return misuse("input '", signature.inputs[passedInputs[index]]->name, "' is not bound");
  if (banded)
    return stageBands();

  for (size_t index = 0; index < passedInputs.size(); ++index) {
    size_t number = passedInputs[index];
    attachments.inputs[number] = {};
    if (const Binding &bound = boundInputs[index]; bound.tensor)
      WAIOPS_TRY(attachInput(number, bound.tensor->value()));
    else
      WAIOPS_TRY(
          encodeInput(number, shapes->inputs[number], bound.view, executor->input(number).data()));
  }
  for (size_t index = 0; index < states.size(); ++index) {
    TensorValue state = states[index];
    if (!state) {
      WAIOPS_ASSIGN(state,
                    stateOnHost(index, shapes->inputs[stateInputs[index]], initialState(index)));
    }
    WAIOPS_TRY(state.copyToDevice(*model->backend));
    WAIOPS_TRY(attachInput(stateInputs[index], std::move(state)));
  }
  for (size_t number = 0; number < heldOutputs.size(); ++number) {
    attachments.outputs[number] = {};
    if (number >= boundOutputs.size() || resultTensor(number))
      WAIOPS_TRY(attachOutput(number));
  }
  return ok();
}

void Session::letGo() {
  std::ranges::fill(heldInputs, TensorValue{});
  std::ranges::fill(heldOutputs, TensorValue{});
  std::ranges::fill(resultMemory, nullptr);
}

Status Session::submit() {
  WAIOPS_TRY(requireIdle());
  WAIOPS_TRY(requireShapes());
  for (size_t index = 0; index < boundOutputs.size(); ++index)
    if (!boundOutputs[index])
      return misuse("output '", signature.outputs[index]->name, "' is not bound");
  Status status = stage();
  if (status && !banded)
    status = executor->start(attachments);
  running = static_cast<bool>(status);
  if (!running)
    letGo();
  return status;
}

Status Session::collect() {
  if (banded) {
    WAIOPS_TRY(runBands());
  } else {
    WAIOPS_ASSIGN(std::optional<StrayInput> stray, executor->finish(options.progress));
    if (stray)
      return refuse(*stray);
  }
  std::span nextStates = std::span(heldOutputs).subspan(boundOutputs.size());
  for (TensorValue &state : nextStates)
    WAIOPS_TRY(makeDurable(state));

  for (size_t index = 0; index < boundOutputs.size(); ++index) {
    if (const Binding &bound = boundOutputs[index]; bound.tensor)
      bound.tensor->setValue(heldOutputs[index]);
    else
      decodeElements((banded ? banded->output(index) : executor->output(index)).data(),
                     encodingOf(*variant.outputs[index]), bound.view, *executor);
  }
  std::ranges::copy(nextStates, states.begin());
  return ok();
}

Status Session::wait() {
  if (!running)
    return misuse("no decode is running: submit one first");
  running = false;
  Status status = collect();
  letGo();
  return status;
}

Result<Timings> Session::profile(ProfileOptions profileOptions) {
  profileOptions.progress = options.progress.part(0, 0);
  WAIOPS_TRY(requireIdle());
  WAIOPS_TRY(requireShapes());
  Status staged = stage();
  Result<Timings> timings = !staged  ? staged.failure()
                            : banded ? banded->profile(profileOptions)
                                     : executor->profile(attachments, profileOptions);
  letGo();
  return timings;
}

} // namespace waiops
