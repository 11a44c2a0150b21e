// Where a tensor's elements lie in the caller's memory. Internal.
#pragma once

#include "runtime/core/Status.h"
#include "runtime/core/Tensor.h"

#include <array>

namespace waiops {

struct ValueRange {
  int64_t lo = 0, hi = 0;

  bool operator==(const ValueRange &) const = default;
};

struct ElementType {
  unsigned bytes = 8;
  bool isSigned = true;

  /// Of the signed types.
  static ElementType narrowest(ValueRange bound);

  bool holds(int64_t lo, int64_t hi) const;
  /// Such as "uint8".
  std::string name() const;
  /// As much of it as an int64_t holds.
  ValueRange range() const;
  bool operator==(const ElementType &) const = default;
};

/// Channel, row and column.
using Strides = std::array<int64_t, 3>;

/// Where a tensor lies in a buffer, in elements.
struct Placement {
  int64_t first = 0; ///< Element (0, 0, 0).
  int64_t end = 0;   ///< Past the element at the highest address.
  Strides strides = {};

  /// Code::Usage if its axes overlap. `name` is the tensor's.
  Status requireWritable(const Shape &shape, std::string_view name) const;
  bool operator==(const Placement &) const = default;
};

/// Code::Usage unless every element is aligned and within `bytes`. A stride of 0 is the default.
Result<Placement> placementOf(ElementType type, uint64_t bytes, const Strides &strideBytes,
                              const Shape &shape, std::string_view name);

/// A waiops_buffer, not yet checked.
struct HostBuffer {
  ElementType type;
  void *data = nullptr;
  size_t bytes = 0;
  Strides strideBytes = {};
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

Result<HostView> viewOf(const HostBuffer &buffer, const Shape &shape, Access access,
                        std::string_view name);

} // namespace waiops
