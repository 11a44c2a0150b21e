// Pictures and latents. Internal to the example.
#pragma once

#include "runtime/core/Tensor.h"

namespace waiops::codec {

constexpr int64_t divideUp(int64_t n, int64_t d) { return (n + d - 1) / d; }

/// Elements in (C, H, W) order. Every value that the codec exchanges fits 16 bits.
struct Planes {
  Planes() = default;
  explicit Planes(Shape shape) : shape(shape), values(shape.elements()) {}
  bool operator==(const Planes &) const = default;

  int16_t *row(int64_t channel, int64_t y) { return &values[offsetOf(channel, y)]; }
  const int16_t *row(int64_t channel, int64_t y) const { return &values[offsetOf(channel, y)]; }

  /// Any window whose corner is inside. Past the edges, the last row and column repeat.
  Planes window(int64_t top, int64_t left, int64_t height, int64_t width) const;
  /// Copies all of `part` to a place where it fits.
  void paste(const Planes &part, int64_t top, int64_t left);

  Shape shape;
  std::vector<int16_t> values;

private:
  int64_t offsetOf(int64_t channel, int64_t y) const {
    return (channel * shape.height + y) * shape.width;
  }
};

} // namespace waiops::codec
