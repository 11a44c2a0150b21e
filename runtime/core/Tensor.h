// A tensor on the host, in the specification's own terms. Internal.
#pragma once

#include <cstdint>
#include <vector>

namespace waiops {

struct Shape {
  int64_t channels = 0, height = 0, width = 0;

  int64_t elements() const { return channels * height * width; }
  bool operator==(const Shape &) const = default;
};

/// Elements in (C, H, W) order.
struct Tensor {
  Shape shape;
  std::vector<int64_t> data;

  bool operator==(const Tensor &) const = default;
};

} // namespace waiops
