// A session's state between decodes. docs/c-api.md gives the format in which it is saved.
#include "runtime/api/Session.h"

#include "runtime/core/Checksum.h"
#include "runtime/core/Text.h"

#include <algorithm>
#include <cstring>

namespace waiops {
namespace {

struct SavedHeader {
  std::array<char, 4> identifier = {'W', 'A', 'I', 'S'};
  uint32_t version = 1;
  std::array<char, 64> sourceHash = {};
};

constexpr size_t kChecksumBytes = 8;

SavedHeader headerFor(const fb::BundleT &bundle) {
  SavedHeader header;
  bundle.source_hash.copy(header.sourceHash.data(), header.sourceHash.size());
  return header;
}

/// It depends on the graph alone, so that any variant on any device can restore it.
ElementType savedType(const fb::InputT &state) {
  return ElementType::narrowest({state.lo, state.hi});
}

uint64_t savedBytes(const fb::InputT &state, const Shape &shape) {
  return roundUp(shape.elements() * savedType(state).bytes, 8);
}

Failure damaged() { return {Code::File, "the saved state is damaged, or is not one"}; }

} // namespace

Status Session::resetState() {
  WAIOPS_TRY(requireIdle());
  std::ranges::fill(states, TensorValue{});
  return ok();
}

Result<Shape> Session::stateShape(size_t index) const {
  WAIOPS_TRY(requireIdle());
  WAIOPS_TRY(checkIndex(index, states.size(), "state"));
  return states[index].shape;
}

Status Session::requireStateValue(size_t index) const {
  WAIOPS_TRY(stateShape(index));
  if (!states[index])
    return Failure{Code::Usage, joinText("state '", stateInput(index).name, "' has no value yet")};
  return ok();
}

Status Session::checkStateShape(size_t index, const Shape &shape) const {
  WAIOPS_TRY(stateShape(index));
  // A decode may leave a state that is past its declared sides, which only the next one refuses.
  // So that such a sequence can be moved here, only sides that no decode can leave are refused now.
  if (Status status = checkInputShape(signature, stateInputs[index], shape); !status)
    if (status.failure().code != Code::TooLarge ||
        static_cast<uint64_t>(shape.height) > signature.max_elems / shape.channels / shape.width)
      return status;
  return ok();
}

Result<TensorValue> Session::stateOnHost(size_t index, const Shape &shape,
                                         const HostView &from) const {
  size_t number = stateInputs[index];
  TensorValue state =
      denseValue(shape, encodingOf(*variant.inputs[number]), boundOf(stateInput(index)));
  auto bytes = std::make_unique_for_overwrite<uint8_t[]>(state.bytes());
  WAIOPS_TRY(encodeInput(number, shape, from, bytes.get()));
  state.hostCopy = std::move(bytes);
  return state;
}

Status Session::makeDurable(TensorValue &state) const {
  return options.durableState ? state.copyToHost() : ok();
}

Status Session::readState(size_t index, const HostBuffer &buffer) {
  WAIOPS_TRY(requireStateValue(index));
  const fb::InputT &input = stateInput(index);
  WAIOPS_ASSIGN(HostView view,
                destinationOf(buffer, states[index].shape, boundOf(input), input.name));
  return states[index].read(view);
}

Status Session::writeState(size_t index, const Shape &shape, const HostBuffer &buffer) {
  WAIOPS_TRY(checkStateShape(index, shape));
  WAIOPS_ASSIGN(HostView view, viewOf(buffer, shape, Access::Read, stateInput(index).name));
  WAIOPS_ASSIGN(states[index], stateOnHost(index, shape, view));
  return ok();
}

Status Session::getState(size_t index, DeviceTensor &tensor) const {
  WAIOPS_TRY(requireStateValue(index));
  WAIOPS_TRY(requireSameDevice(tensor));
  WAIOPS_TRY(tensor.requireOwn());
  TensorValue value = states[index];
  WAIOPS_TRY(value.copyToDevice(*model->backend));
  tensor.setValue(std::move(value));
  return ok();
}

Status Session::setState(size_t index, const DeviceTensor &tensor) {
  WAIOPS_TRY(requireSameDevice(tensor));
  WAIOPS_ASSIGN(TensorValue value, tensor.requireValue());
  WAIOPS_TRY(checkStateShape(index, value.shape));
  if (!value.isProvenWithin(boundOf(stateInput(index)))) {
    WAIOPS_ASSIGN(std::vector<int64_t> elements, value.elements());
    HostView view = HostView::dense({}, elements.data(), value.shape.elements());
    WAIOPS_ASSIGN(value, stateOnHost(index, value.shape, view));
  }
  WAIOPS_TRY(makeDurable(value));
  states[index] = std::move(value);
  return ok();
}

Result<size_t> Session::savedStateBytes() const {
  WAIOPS_TRY(requireIdle());
  size_t bytes = sizeof(SavedHeader) + kChecksumBytes;
  for (size_t index = 0; index < states.size(); ++index)
    bytes += sizeof(Shape) + savedBytes(stateInput(index), states[index].shape);
  return bytes;
}

Result<std::vector<uint8_t>> Session::saveState() const {
  WAIOPS_ASSIGN(size_t total, savedStateBytes());
  std::vector<uint8_t> bytes(total);
  SavedHeader header = headerFor(*model->bundle);
  std::memcpy(bytes.data(), &header, sizeof header);
  size_t at = sizeof header;
  for (size_t index = 0; index < states.size(); ++index) {
    const TensorValue &value = states[index];
    std::memcpy(&bytes[at], &value.shape, sizeof(Shape));
    at += sizeof(Shape);
    if (value)
      WAIOPS_TRY(value.read(
          HostView::dense(savedType(stateInput(index)), &bytes[at], value.shape.elements())));
    at += savedBytes(stateInput(index), value.shape);
  }
  bytes.resize(at);
  appendChecksum(bytes);
  return bytes;
}

Status Session::restoreState(std::span<const uint8_t> saved) {
  WAIOPS_TRY(requireIdle());
  auto payload = checkedPayload(saved);
  SavedHeader header, wanted = headerFor(*model->bundle);
  if (!payload || payload->size() < sizeof header)
    return damaged();
  std::vector<uint8_t> aligned(payload->begin(), payload->end());
  std::memcpy(&header, aligned.data(), sizeof header);
  if (header.identifier != wanted.identifier)
    return damaged();
  if (header.version != wanted.version)
    return Failure{Code::File, joinText("the saved state has version ", header.version,
                                        ", and this runtime reads ", wanted.version)};
  if (header.sourceHash != wanted.sourceHash)
    return Failure{Code::File, "the state was saved from another graph"};

  std::span rest = std::span(aligned).subspan(sizeof header);
  std::vector<TensorValue> restored(states.size());
  for (size_t index = 0; index < restored.size(); ++index) {
    Shape shape;
    if (rest.size() < sizeof shape)
      return damaged();
    std::memcpy(&shape, rest.data(), sizeof shape);
    rest = rest.subspan(sizeof shape);
    if (shape == Shape{})
      continue;
    WAIOPS_TRY(checkStateShape(index, shape));
    uint64_t bytes = savedBytes(stateInput(index), shape);
    if (rest.size() < bytes)
      return damaged();
    HostView view = HostView::dense(savedType(stateInput(index)), rest.data(), shape.elements());
    WAIOPS_ASSIGN(restored[index], stateOnHost(index, shape, view));
    rest = rest.subspan(bytes);
  }
  if (!rest.empty())
    return damaged();
  states = std::move(restored);
  return ok();
}

} // namespace waiops
