// How a model's tensor of any rank lies over a layer's (C, H, W). Internal.
//
// Reshape and Transpose only change the view. Elements move when an operator needs its operand in
// a certain order, so any spelling of a pixel shuffle, a channel shuffle or a change between NHWC
// and NCHW comes to the same few layers.
#pragma once

#include "dialect/import/onnx/Constant.h"

#include <map>

namespace waiops::importer::onnx {

/// A digit of an index along N, C, H or W: it has `size` values, which lie `stride` apart.
struct Digit {
  char axis;
  int64_t size, stride;

  bool operator==(const Digit &) const = default;
};

/// One dimension's digits, the most significant first. None has size 1.
using Digits = std::vector<Digit>;

struct View {
  int layer = -1;
  std::vector<Digits> digits;
  /// If each dimension is one whole axis: its letter, or '1' for a dimension that is none.
  std::optional<std::string> axes;
  Type type = Type::Float;

  Dims dims() const;
  int64_t rank() const { return std::ssize(digits); }
  /// Whether a dimension's length follows the height or the width.
  bool spansSides(int64_t axis) const;
  View reshaped(const Dims &shape) const;
  View transposed(const Dims &order) const;
  /// The same view of another layer of the same shape.
  View of(int other) const;
};

/// For each index of a dimension, the sum of its digits' offsets along `axis`.
Dims offsetsAlong(const Digits &digits, char axis);

/// Adds layers to a network, in the name of the node that is being read.
class Assembler {
public:
  Network network;
  bool batchVaries = false;
  std::string nodeName, nodeOp;

  int add(Layer layer);
  Shape shapeOf(int layer) const { return network.layers[layer].shape; }
  /// Notes that the node holds only at the sides for which the model is being read.
  void pin();
  /// Notes that the model has asked for the layer's shape.
  void measure(int layer);
  /// The latest such layer that has these sides, or -1.
  int measuredAt(int64_t height, int64_t width) const;
  /// The first of all layers that has them, or -1.
  int firstAt(int64_t height, int64_t width) const;
  int affine(int layer, Reals scale, Reals offset = {0});
  int divided(int layer, const Reals &divisor);
  int take(int layer, const Dims &indices);

  View viewOf(int layer, const std::string &axes, Type type) const;
  /// Moves elements until the dimensions are these axes.
  View arranged(const View &x, const std::string &axes);
  /// Likewise, with whichever axes suit it.
  View plain(const View &x);
  /// An output's Port::axes. It may move elements, and so change `x`.
  std::vector<std::string> outputAxes(View &x, bool mayEndWithChannels);

private:
  std::optional<View> tryArranging(const View &x, const std::string &axes);

  std::map<std::array<int64_t, 2>, int> measured, firsts; ///< By their sides.
  int64_t channels = 0;                                   ///< Of all layers.
};

} // namespace waiops::importer::onnx
