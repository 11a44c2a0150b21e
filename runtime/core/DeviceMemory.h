// Memory on a device that outlives a decode, and how a decode is given it. Internal.
#pragma once

#include "runtime/core/Conversion.h"

#include <atomic>
#include <span>

namespace waiops {

/// Its back end must outlive it.
class DeviceMemory {
public:
  explicit DeviceMemory(uint64_t bytes) : bytes(bytes), identity(++made) {}
  virtual ~DeviceMemory() = default;

  /// From the start. They wait for the device.
  virtual Status write(std::span<const uint8_t> from) = 0;
  virtual Status read(std::span<uint8_t> to) const = 0;

  const uint64_t bytes;
  const uint64_t identity; ///< Unlike an address, it is never used again.

private:
  static inline std::atomic<uint64_t> made = 0;
};

/// Where a port's tensor lies during one decode.
struct Attachment {
  DeviceMemory *memory = nullptr; ///< Null for the executor's own input() or output().
  uint64_t identity = 0;          ///< The memory's.
  Shape shape;
  ElementType type;
  std::optional<Placement> placement; ///< For an application's buffer.
  /// What an element gains, modulo 2^64, on its way to an input port or from an output port.
  uint64_t addend = 0;
  /// For an input that is not proven in range: what its stored elements may be.
  std::optional<ValueRange> check;
  /// The elements from pixel to pixel, if it is (H, W, C) as kernels hold it. With neither this nor
  /// a `placement`, it is dense (C, H, W).
  int64_t pitch = 0;

  /// Whether its bytes are as they would be at a port with elements of this size.
  bool needsNoConversion(unsigned portBytes) const {
    return !memory ||
           (!placement && pitch == 0 && !check && addend == 0 && type.bytes == portBytes);
  }
  bool operator==(const Attachment &) const = default;
};

/// One for each of a variant's ports. An output with a `pitch` is as its port's fb::Held says, and
/// a dense one is encoded as its port is. Ports that lie in place and are one tensor have one
/// memory.
struct Attachments {
  std::vector<Attachment> inputs, outputs;

  bool operator==(const Attachments &) const = default;
};

/// The first element that failed an Attachment's check.
struct StrayInput {
  size_t number, position;
};

} // namespace waiops
