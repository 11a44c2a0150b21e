// Where a tensor's elements lie in the caller's memory. Internal.
#pragma once

#include "runtime/core/Status.h"
#include "runtime/core/Tensor.h"

#include <array>

namespace waiops {

struct ElementType {
  unsigned bytes = 8;
  bool isSigned = true;

  bool holds(int64_t lo, int64_t hi) const;
  /// Such as "uint8".
  std::string name() const;
};

/// A waiops_buffer, not yet checked.
struct HostBuffer {
  ElementType type;
  void *data = nullptr;
  size_t bytes = 0;
  std::array<int64_t, 3> strideBytes = {}; ///< Channel, row and column; 0 for the default.
};

/// Three nested loops that visit a tensor's elements in (C, H, W) order. Axes that follow one
/// another in memory are merged, so that the innermost loop is as long as it can be.
struct HostView {
  struct Axis {
    int64_t count = 1, stride = 0; ///< In elements.
  };

  ElementType type;
  void *first = nullptr; ///< Element (0, 0, 0).
  Axis outer, middle, inner;

  static HostView dense(ElementType type, void *first, int64_t count) {
    return {.type = type, .first = first, .inner = {count, 1}};
  }
};

enum class Access { Read, Write };

/// Code::Usage unless every element is aligned and inside the buffer, and, for Access::Write, apart
/// from the others. `name` is the tensor's.
Result<HostView> viewOf(const HostBuffer &buffer, const Shape &shape, Access access,
                        std::string_view name);

} // namespace waiops
