// Tensors that stay on a device, with what is known of their range. Internal.
//
// The runtime's own are never changed in place: a decode or a write fills memory that nothing else
// holds, and the tensor then takes that memory. So a value can be shared between tensors, states
// and running decodes with no copy and no lock on the device, and a failure changes none of them.
#pragma once

#include "runtime/core/Backend.h"

#include <mutex>

namespace waiops {

struct TensorValue {
  std::shared_ptr<DeviceMemory> memory; ///< Null if it is only on the host, or there is none.
  Shape shape;
  ElementType type; ///< Of the stored elements, which are `value - offset`.
  int64_t offset = 0;
  ValueRange bound;
  std::optional<Placement> placement; ///< For an application's buffer.
  int64_t pitch = 0;                  ///< As an Attachment's.
  /// If set, the bytes that `memory` has or would have. They outlast a device that is lost.
  std::shared_ptr<const uint8_t[]> hostCopy;

  explicit operator bool() const { return memory || hostCopy; }
  /// What it takes of its memory. Not for an application's buffer.
  uint64_t bytes() const;
  bool isProvenWithin(ValueRange allowed) const;
  /// Not for an application's buffer. The view's type must hold the bound.
  Status read(const HostView &to) const;
  Result<std::vector<int64_t>> elements() const;
  /// Not for an application's buffer. Sets `hostCopy`, unless it is set.
  Status copyToHost();
  /// Sets `memory`, unless it is set.
  Status copyToDevice(Backend &backend);
};

/// What a decode makes of the tensor at this port, but with no memory yet.
TensorValue resultAt(const fb::PortT &port, const Shape &shape, ValueRange bound);

/// A value in (C, H, W) order, with no bytes yet.
TensorValue denseValue(const Shape &shape, Encoding encoding, ValueRange bound);

/// Thread-safe. Its value is always on the device.
class DeviceTensor {
public:
  /// With a `fixed` value, it stands for an application's buffer.
  explicit DeviceTensor(std::shared_ptr<Backend> backend, TensorValue fixed = {})
      : backend(std::move(backend)), isApplications(fixed), current(std::move(fixed)) {}

  TensorValue value() const;
  void setValue(TensorValue next);

  /// Code::Usage for an application's buffer, which only decodes may touch.
  Status requireOwn() const;
  Result<TensorValue> requireValue() const;

  Status write(const Shape &shape, const HostBuffer &from);
  Status read(const HostBuffer &to) const;

  const std::shared_ptr<Backend> backend;
  const bool isApplications;

private:
  mutable std::mutex mutex;
  TensorValue current;
};

/// The memory that one port's results have been given, so that it is used again once let go.
class MemoryPool {
public:
  /// Memory that nothing else holds.
  Result<std::shared_ptr<DeviceMemory>> take(Backend &backend, uint64_t bytes);

private:
  std::vector<std::shared_ptr<DeviceMemory>> all;
};

/// Code::Usage unless some graph could take a tensor of this shape.
Status checkTensorShape(const Shape &shape);

/// As viewOf(), for a buffer that is to receive values from `bound`.
Result<HostView> destinationOf(const HostBuffer &buffer, const Shape &shape, ValueRange bound,
                               std::string_view name);
Status checkHolds(ElementType type, ValueRange bound, std::string_view name);

} // namespace waiops
