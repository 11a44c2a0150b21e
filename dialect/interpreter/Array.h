// A tensor as the interpreter holds it. Internal.
#pragma once

#include "runtime/core/Tensor.h"

namespace waiops {

/// Calls `visit(channel, row, column)` for each element of a shape, channels fastest.
template <class Visit> void forEachElement(const Shape &shape, Visit visit) {
  for (int64_t row = 0; row < shape.height; ++row)
    for (int64_t column = 0; column < shape.width; ++column)
      for (int64_t channel = 0; channel < shape.channels; ++channel)
        visit(channel, row, column);
}

/// Channels are innermost, because that is the direction in which sums of products read.
class Array {
public:
  Array() = default;
  explicit Array(const Shape &shape, int64_t fill = 0)
      : extents(shape), data(shape.elements(), fill) {}

  explicit Array(const Tensor &tensor) : Array(tensor.shape) {
    forEachElement(extents, [&](int64_t channel, int64_t row, int64_t column) {
      at(channel, row, column) = tensor.data[planar(channel, row, column)];
    });
  }

  Tensor toTensor() const {
    Tensor tensor{extents, std::vector<int64_t>(data.size())};
    forEachElement(extents, [&](int64_t channel, int64_t row, int64_t column) {
      tensor.data[planar(channel, row, column)] = at(channel, row, column);
    });
    return tensor;
  }

  const Shape &shape() const { return extents; }

  bool holds(int64_t channel, int64_t row, int64_t column) const {
    return channel >= 0 && channel < extents.channels && row >= 0 && row < extents.height &&
           column >= 0 && column < extents.width;
  }
  int64_t &at(int64_t channel, int64_t row, int64_t column) {
    return data[interleaved(channel, row, column)];
  }
  int64_t at(int64_t channel, int64_t row, int64_t column) const {
    return data[interleaved(channel, row, column)];
  }

private:
  int64_t interleaved(int64_t channel, int64_t row, int64_t column) const {
    return (row * extents.width + column) * extents.channels + channel;
  }
  int64_t planar(int64_t channel, int64_t row, int64_t column) const {
    return (channel * extents.height + row) * extents.width + column;
  }

  Shape extents;
  std::vector<int64_t> data;
};

} // namespace waiops
