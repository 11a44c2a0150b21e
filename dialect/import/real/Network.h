// A model in real numbers, over (C, H, W) tensors of any sides: what a reader hands to the
// quantiser. Internal.
#pragma once

#include "dialect/ops/Interval.h"
#include "runtime/core/Status.h"
#include "runtime/core/Tensor.h"

#include <array>
#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace waiops::importer {

class GraphBuilder;

using Reals = std::vector<double>;
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();

/// The entry for a channel, of a list that has one for each or one for all.
template <class T> T forChannel(const std::vector<T> &list, int64_t channel) {
  return list[list.size() == 1 ? 0 : channel];
}

template <class T> bool allEqual(const std::vector<T> &list) {
  return std::count(list.begin(), list.end(), list[0]) == std::ssize(list);
}

/// Channels are innermost, as sums of products read them.
struct RealTensor {
  RealTensor() = default;
  explicit RealTensor(Shape shape) : shape(shape), data(shape.elements()) {}

  float *pixel(int64_t row, int64_t column) {
    return &data[(row * shape.width + column) * shape.channels];
  }
  const float *pixel(int64_t row, int64_t column) const {
    return &data[(row * shape.width + column) * shape.channels];
  }
  /// Calls `visit(channel, index in data)` for each element.
  template <class Visit> void forEach(Visit visit) const {
    for (size_t first = 0; first < data.size(); first += shape.channels)
      for (int64_t channel = 0; channel < shape.channels; ++channel)
        visit(channel, first + channel);
  }
  /// Where an element of `data` lies in (C, H, W) order.
  size_t planar(int64_t channel, size_t index) const {
    return channel * shape.height * shape.width + index / shape.channels;
  }

  Shape shape;
  std::vector<float> data;
};

/// As the fields of SPEC §4.
struct Window {
  std::array<int64_t, 2> kernel{1, 1}, stride{1, 1}, dilation{1, 1}, outputPad{0, 0};
  std::array<int64_t, 4> pad{};

  int64_t taps() const { return kernel[0] * kernel[1]; }
  int64_t extent(int axis) const { return (kernel[axis] - 1) * dilation[axis] + 1; }
};

/// Each kind's comment names the members of Layer that it reads.
enum class Kind {
  Input,
  Constant, ///< `weights`, laid out as a RealTensor of `shape`.
  Conv,     ///< `window`, `transposed`, `groups`, `weights`; `offset` is the bias.
  Affine,   ///< x · `scale` + `offset`; and `divisor`.
  Clip,     ///< To [`lo`, `hi`].
  Leaky,    ///< `scale` is the slope below 0.
  Function, ///< `function`, which is continuous.
  Round,    ///< x / `scale` rounded (down if `lower`, else to even), + `offset`, in [`lo`, `hi`].
  Sign,
  Add,
  Mul,
  Div,
  Min,
  Max,
  Binary, ///< `binary`. It must be `exact`.
  MatMul, ///< As `fully_connected`. It must be `exact`.
  Expand, ///< The first operand, at the sides of the second.
  Concat,
  Take,      ///< `indices`.
  Pick,      ///< The rows or the columns `indices`, by `axis`.
  Pad,       ///< `window.pad`, `mode`; a constant is 0.
  PadSame,   ///< `window`, `lower`; `lo` fills, and is 0 or minus infinity.
  Trim,      ///< Cuts off `window.pad`.
  Shuffle,   ///< `factor`.
  Unshuffle, ///< `factor`.
  MaxPool,   ///< `window`.
  Mean,      ///< Over positions.
  GlobalMax, ///< Over positions.
  ChannelMax,
  ArgMax,
};

/// A layer has one result, which is known by the layer's index.
struct Layer {
  using Exact = std::function<Result<int>(GraphBuilder &, const std::vector<int> &operands)>;

  Kind kind;
  std::vector<int> in;
  Shape shape; ///< At the sides for which the model was read.
  Reals scale{1}, offset{0};
  double lo = -kInfinity, hi = kInfinity;
  Window window;
  int64_t groups = 1, factor = 1;
  bool transposed = false, lower = false;
  /// The weights are small whole numbers that come from an operator's definition, as in pooling.
  bool structural = false;
  Reals divisor;              ///< If it is not empty, `scale` is only the nearest to 1 over this.
  std::vector<float> weights; ///< [output][tap][input of its group], transposed or not.
  std::vector<int64_t> indices;
  int axis = 0;
  std::string mode = "constant";
  std::function<double(double)> function;
  int joined = 0; ///< How many other layers' functions have been joined into `function`.
  std::function<double(double, double)> binary;
  std::string name, op; ///< Of the model's node.
  /// For a layer that is defined on integers: adds its operators. The rest then only approximates.
  Exact exact;

  int64_t weightsPerOutput() const { return std::ssize(weights) / shape.channels; }
  int64_t inputsPerGroup() const { return weightsPerOutput() / window.taps(); }
  int64_t outputsPerGroup() const { return shape.channels / groups; }
  /// The input channel that a weight multiplies.
  int64_t inputOf(int64_t output, int64_t weight) const {
    return output / outputsPerGroup() * inputsPerGroup() + weight % inputsPerGroup();
  }
  bool hasLearnedWeights() const { return kind == Kind::Conv && !structural; }
  /// Whether each result is one of the operands' elements or 0, so that rounding commutes with it.
  bool selects() const;
  /// Whether it is a continuous function of each element alone, which `curveAt` then gives.
  bool isCurve() const;
  double curveAt(int64_t channel, double x) const;
};

/// How an input or an output holds real numbers: (q − zero) · scale.
struct Encoding {
  double scale = 1;
  int64_t zero = 0;
  Interval range;

  bool operator==(const Encoding &) const = default;
};

struct Port {
  std::string name;
  int layer = 0;
  /// For each dimension in the model, the letters of N, C, H and W that it runs over.
  std::vector<std::string> axes;
  bool integer = false;
  std::optional<Encoding> encoding; ///< Of an input, where the model itself settles it.
};

struct Network {
  std::vector<Layer> layers; ///< The inputs first, and each layer after its operands.
  std::vector<Port> inputs, outputs;
  /// The node that ties the model to the sides for which it was read; empty if there is none.
  std::string pinnedBy;
  bool declaresSides = true;
  int64_t batch = 1;      ///< The graph takes one item of it at a time.
  bool quantised = false; ///< Whether the model quantises any of its own activations.

  bool reducesPositions() const;
  /// How many layers and outputs read each layer.
  std::vector<int> useCounts() const;
  /// Every layer's shape; nothing if these inputs break a shape rule.
  std::optional<std::vector<Shape>> shapesFor(const std::vector<Shape> &inputShapes) const;
  /// Folds scalings, such as batch norm's, into convolutions, joins what is one function of one
  /// tensor, and drops what no output needs.
  void simplify();
};

/// Nothing if a shape rule fails. A convolution's channels are those of `layer.shape`.
std::optional<Shape> shapeOf(const Layer &layer, const std::vector<Shape> &operands,
                             double mostElements = 0x1p32);
/// Multiply-accumulates of a convolution whose result has `shape`.
double productsOf(const Layer &conv, Shape shape);
/// What `pad_same` adds to a side.
int64_t samePadding(int64_t side, int64_t kernel, int64_t stride);
bool allWhole(const std::vector<float> &values);

} // namespace waiops::importer
