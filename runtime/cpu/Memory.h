// Pages for buffers and for machine code. Internal.
#pragma once

#include "runtime/core/DeviceMemory.h"

#include <cstdint>
#include <memory>
#include <span>

namespace waiops::cpu {

/// Whole pages, which take no memory until they are touched and go back to the system at once.
class Pages {
public:
  Pages() = default;

  static Result<Pages> allocate(uint64_t bytes);
  /// A copy of `code` that may be run. It is never writable and executable together.
  static Result<Pages> mapCode(std::span<const uint8_t> code);

  uint8_t *data() const { return start.get(); }
  uint64_t size() const { return start ? start.get_deleter().bytes : 0; }

private:
  struct Unmap {
    uint64_t bytes;
    void operator()(uint8_t *first) const;
  };

  std::unique_ptr<uint8_t, Unmap> start{nullptr, Unmap{0}};
};

class TensorMemory final : public DeviceMemory {
public:
  explicit TensorMemory(Pages pages) : DeviceMemory(pages.size()), pages(std::move(pages)) {}

  Status write(std::span<const uint8_t> from) override;
  Status read(std::span<uint8_t> to) const override;

  const Pages pages;
};

} // namespace waiops::cpu
