#include "dialect/import/real/Network.h"

#include <cmath>

namespace waiops::importer {
namespace {

int64_t sideOf(const Layer &layer, int axis, int64_t side) {
  const Window &window = layer.window;
  int64_t pads = window.pad[axis] + window.pad[axis + 2], stride = window.stride[axis];
  switch (layer.kind) {
  case Kind::Conv:
  case Kind::MaxPool:
    if (layer.transposed)
      return (side - 1) * stride + window.extent(axis) + window.outputPad[axis] - pads;
    return side + pads < window.extent(axis) ? 0 : (side + pads - window.extent(axis)) / stride + 1;
  case Kind::Pad:
    if (layer.mode == "reflect" && std::max(window.pad[axis], window.pad[axis + 2]) >= side)
      return 0;
    return side + pads;
  case Kind::PadSame:
    return side + samePadding(side, window.kernel[axis], stride);
  case Kind::Trim:
    return side - pads;
  case Kind::Pick:
    return axis == layer.axis ? std::ssize(layer.indices) : side;
  case Kind::Shuffle:
    return side * layer.factor;
  case Kind::Unshuffle:
    return side % layer.factor == 0 ? side / layer.factor : 0;
  case Kind::Mean:
  case Kind::GlobalMax:
    return 1;
  default:
    return side;
  }
}

int64_t channelsOf(const Layer &layer, const std::vector<Shape> &operands) {
  int64_t channels = operands[0].channels, area = layer.factor * layer.factor;
  switch (layer.kind) {
  case Kind::Conv:
    // A rehearsal of the reading has no weights.
    return layer.weights.empty() || channels == layer.inputsPerGroup() * layer.groups
               ? layer.shape.channels
               : 0;
  case Kind::Concat:
    for (size_t index = 1; index < operands.size(); ++index)
      channels += operands[index].channels;
    return channels;
  case Kind::Take:
    return std::ssize(layer.indices);
  case Kind::Shuffle:
    return channels % area == 0 ? channels / area : 0;
  case Kind::Unshuffle:
    return channels * area;
  case Kind::ChannelMax:
  case Kind::ArgMax:
    return 1;
  default:
    return channels;
  }
}

} // namespace

int64_t samePadding(int64_t side, int64_t kernel, int64_t stride) {
  return std::max<int64_t>(0, (side - 1) / stride * stride + kernel - side);
}

bool allWhole(const std::vector<float> &values) {
  return std::all_of(values.begin(), values.end(), [](float x) { return x == std::rint(x); });
}

double productsOf(const Layer &conv, Shape shape) {
  double phases = conv.transposed ? conv.window.stride[0] * conv.window.stride[1] : 1;
  return double(shape.elements()) * conv.weightsPerOutput() / phases;
}

std::optional<Shape> shapeOf(const Layer &layer, const std::vector<Shape> &operands,
                             double mostElements) {
  if (operands.empty())
    return layer.shape;
  Shape first = operands[0], last = operands.back();
  if (layer.kind == Kind::Expand) {
    if ((first.height != 1 && first.height != last.height) ||
        (first.width != 1 && first.width != last.width))
      return std::nullopt;
    return last;
  }
  if (layer.kind == Kind::MatMul)
    return last.height == 1 && last.width == first.channels
               ? std::optional(Shape{last.channels, first.height, first.width})
               : std::nullopt;
  for (Shape operand : operands)
    if (operand.height != first.height || operand.width != first.width ||
        (layer.kind != Kind::Concat && operand.channels != first.channels))
      return std::nullopt;
  Shape shape{channelsOf(layer, operands), sideOf(layer, 0, first.height),
              sideOf(layer, 1, first.width)};
  if (shape.channels < 1 || shape.height < 1 || shape.width < 1 ||
      double(shape.channels) * shape.height * shape.width > mostElements)
    return std::nullopt;
  return shape;
}

bool Layer::selects() const {
  return kind == Kind::Concat || kind == Kind::Take || kind == Kind::Pick || kind == Kind::Pad ||
         kind == Kind::PadSame || kind == Kind::Trim || kind == Kind::Shuffle ||
         kind == Kind::Unshuffle || kind == Kind::MaxPool;
}

bool Layer::isCurve() const {
  return !exact && (kind == Kind::Affine || kind == Kind::Clip || kind == Kind::Leaky ||
                    kind == Kind::Function);
}

double Layer::curveAt(int64_t channel, double x) const {
  switch (kind) {
  case Kind::Affine:
    x = divisor.empty() ? x * forChannel(scale, channel) : x / forChannel(divisor, channel);
    return x + forChannel(offset, channel);
  case Kind::Clip:
    return std::clamp(x, lo, hi);
  case Kind::Leaky:
    return x < 0 ? x * forChannel(scale, channel) : x;
  default:
    return function(x);
  }
}

bool Network::reducesPositions() const {
  return std::any_of(layers.begin(), layers.end(), [](const Layer &layer) {
    return layer.kind == Kind::Mean || layer.kind == Kind::GlobalMax;
  });
}

std::vector<int> Network::useCounts() const {
  std::vector<int> uses(layers.size());
  for (const Layer &layer : layers)
    for (int operand : layer.in)
      ++uses[operand];
  for (const Port &output : outputs)
    ++uses[output.layer];
  return uses;
}

std::optional<std::vector<Shape>> Network::shapesFor(const std::vector<Shape> &inputShapes) const {
  std::vector<Shape> shapes = inputShapes;
  for (size_t index = 0; index < inputs.size(); ++index)
    if (Shape read = layers[index].shape;
        shapes[index].channels != read.channels || (!pinnedBy.empty() && shapes[index] != read))
      return std::nullopt;
  for (size_t index = inputs.size(); index < layers.size(); ++index) {
    std::vector<Shape> operands;
    for (int operand : layers[index].in)
      operands.push_back(shapes[operand]);
    std::optional<Shape> shape = shapeOf(layers[index], operands);
    if (!shape)
      return std::nullopt;
    shapes.push_back(*shape);
  }
  return shapes;
}

} // namespace waiops::importer
