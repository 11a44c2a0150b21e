#include "runtime/api/DeviceTensor.h"

#include "runtime/core/ElementCap.h"
#include "runtime/core/Routes.h"
#include "runtime/core/Text.h"

namespace waiops {

bool TensorValue::isProvenWithin(ValueRange allowed) const {
  bool mayPass63Bits = type == ElementType{8, false};
  return !mayPass63Bits && allowed.lo <= bound.lo && bound.hi <= allowed.hi;
}

uint64_t TensorValue::bytes() const {
  return (pitch != 0 ? pitch : shape.channels) * shape.height * shape.width * type.bytes;
}

Status TensorValue::copyToHost() {
  if (hostCopy)
    return ok();
  auto copy = std::make_unique_for_overwrite<uint8_t[]>(bytes());
  WAIOPS_TRY(memory->read({copy.get(), bytes()}));
  hostCopy = std::move(copy);
  return ok();
}

Status TensorValue::copyToDevice(Backend &backend) {
  if (memory)
    return ok();
  WAIOPS_ASSIGN(auto copy, backend.allocate(roundUp(bytes(), kBufferUnit)));
  WAIOPS_TRY(copy->write({hostCopy.get(), bytes()}));
  memory = std::move(copy);
  return ok();
}

Status TensorValue::read(const HostView &to) const {
  TensorValue copied = *this;
  WAIOPS_TRY(copied.copyToHost());
  const uint8_t *elements = copied.hostCopy.get();
  std::vector<uint8_t> dense;
  if (pitch != 0) {
    dense.resize(shape.elements() * type.bytes);
    encodePixels({elements, type.bytes, shape, pitch}, std::nullopt, {type.bytes}, dense.data(), 0);
    elements = dense.data();
  }
  decodeElements(elements, {type.bytes, offset}, to);
  return ok();
}

Result<std::vector<int64_t>> TensorValue::elements() const {
  std::vector<int64_t> values(shape.elements());
  WAIOPS_TRY(read(HostView::dense({}, values.data(), shape.elements())));
  return values;
}

TensorValue resultAt(const fb::PortT &port, const Shape &shape, ValueRange bound) {
  return {.shape = shape,
          .type = {port.held ? port.held->element_bytes : port.element_bytes, true},
          .offset = port.held ? port.held->offset : port.offset,
          .bound = bound,
          .pitch = pitchOf(port)};
}

TensorValue denseValue(const Shape &shape, Encoding encoding, ValueRange bound) {
  return {nullptr, shape, {encoding.bytes, true}, encoding.offset, bound};
}

TensorValue DeviceTensor::value() const {
  std::scoped_lock lock(mutex);
  return current;
}

void DeviceTensor::setValue(TensorValue next) {
  std::scoped_lock lock(mutex);
  std::swap(current, next);
}

Status DeviceTensor::requireOwn() const {
  if (isApplications)
    return Failure{Code::Usage, "the tensor is an application's buffer, which can only be bound "
                                "as an input or an output"};
  return ok();
}

Result<TensorValue> DeviceTensor::requireValue() const {
  WAIOPS_TRY(requireOwn());
  if (TensorValue held = value())
    return held;
  return Failure{Code::Usage, "the tensor has no value yet"};
}

Status DeviceTensor::write(const Shape &shape, const HostBuffer &from) {
  WAIOPS_TRY(requireOwn());
  WAIOPS_TRY(checkTensorShape(shape));
  WAIOPS_ASSIGN(HostView view, viewOf(from, shape, Access::Read, "tensor"));
  ValueRange most = from.type.range();
  bool recentred = !from.type.isSigned && from.type.bytes < 8;
  Encoding encoding{from.type.bytes, recentred ? most.hi / 2 + 1 : 0};
  auto bytes = std::make_unique_for_overwrite<uint8_t[]>(shape.elements() * encoding.bytes);
  if (auto stray = encodeElements(view, most.lo, most.hi, encoding, bytes.get()))
    return Failure{Code::Usage, joinText("the buffer has ", stray->value,
                                         ", and a tensor's elements must fit int64")};
  TensorValue next =
      denseValue(shape, encoding, measureElements(bytes.get(), encoding, shape.elements()));
  next.hostCopy = std::move(bytes);
  WAIOPS_TRY(next.copyToDevice(*backend));
  next.hostCopy.reset();
  setValue(std::move(next));
  return ok();
}

Status DeviceTensor::read(const HostBuffer &to) const {
  WAIOPS_ASSIGN(TensorValue held, requireValue());
  WAIOPS_ASSIGN(HostView view, destinationOf(to, held.shape, held.bound, "tensor"));
  return held.read(view);
}

Result<std::shared_ptr<DeviceMemory>> MemoryPool::take(Backend &backend, uint64_t bytes) {
  // A port that feeds a state or a tensor goes back and forth between two.
  constexpr size_t kMostSpares = 2;
  bytes = roundUp(bytes, kBufferUnit);
  std::shared_ptr<DeviceMemory> taken;
  size_t spares = 0;
  for (std::shared_ptr<DeviceMemory> &memory : all) {
    if (memory.use_count() != 1)
      continue;
    if (memory->bytes != bytes || ++spares > kMostSpares)
      memory.reset();
    else if (!taken)
      taken = memory;
  }
  std::erase(all, nullptr);
  // use_count() alone does not order this thread after the one that let go.
  std::atomic_thread_fence(std::memory_order_acquire);
  if (taken)
    return taken;
  WAIOPS_ASSIGN(taken, backend.allocate(bytes));
  return all.emplace_back(std::move(taken));
}

Status checkTensorShape(const Shape &shape) {
  if (shape.channels < 1 || shape.height < 1 || shape.width < 1 ||
      shape.channels > kHighestMaxElems / shape.height / shape.width)
    return Failure{Code::Usage, joinText("a tensor of ", shape.channels, "x", shape.height, "x",
                                         shape.width, " is empty, or past 2^32 elements")};
  return ok();
}

Status checkHolds(ElementType type, ValueRange bound, std::string_view name) {
  if (!type.holds(bound.lo, bound.hi))
    return Failure{Code::Usage,
                   joinText("the buffer for '", name, "' is of ", type.name(),
                            ", which does not hold its bound, ", bound.lo, "..", bound.hi)};
  return ok();
}

Result<HostView> destinationOf(const HostBuffer &buffer, const Shape &shape, ValueRange bound,
                               std::string_view name) {
  WAIOPS_TRY(checkHolds(buffer.type, bound, name));
  return viewOf(buffer, shape, Access::Write, name);
}

} // namespace waiops
