#include "dialect/import/onnx/View.h"

namespace waiops::importer::onnx {
namespace {

int64_t sizeOf(const Digits &digits) {
  int64_t size = 1;
  for (Digit digit : digits)
    size *= digit.size;
  return size;
}

/// Appends, and joins neighbours that are one digit in fact.
void append(Digits &digits, const Digits &more) {
  for (Digit digit : more)
    if (!digits.empty() && digits.back().axis == digit.axis &&
        digits.back().stride == digit.stride * digit.size)
      digits.back() = {digit.axis, digits.back().size * digit.size, digit.stride};
    else
      digits.push_back(digit);
}

Digits whole(char axis, int64_t size, int64_t stride = 1) {
  return size == 1 ? Digits() : Digits{{axis, size, stride}};
}

bool allAlong(const Digits &digits, char axis) {
  return std::all_of(digits.begin(), digits.end(), [&](Digit digit) { return digit.axis == axis; });
}

/// The digits of channels that follow the whole of `axis`, if `digits` is made like that.
std::optional<Digits> afterWhole(const Digits &digits, char axis, int64_t side) {
  Digits start = whole(axis, side);
  if (digits.size() < start.size() || !std::equal(start.begin(), start.end(), digits.begin()))
    return std::nullopt;
  Digits rest(digits.begin() + std::ssize(start), digits.end());
  return allAlong(rest, 'C') ? std::optional(rest) : std::nullopt;
}

} // namespace

Dims offsetsAlong(const Digits &digits, char axis) {
  Budget::list(sizeOf(digits));
  Dims offsets{0};
  for (Digit digit : digits) {
    Dims finer;
    for (int64_t offset : offsets)
      for (int64_t index = 0; index < digit.size; ++index)
        finer.push_back(offset + (digit.axis == axis ? index * digit.stride : 0));
    offsets = std::move(finer);
  }
  return offsets;
}

Dims View::dims() const {
  Dims sizes;
  for (const Digits &dimension : digits)
    sizes.push_back(sizeOf(dimension));
  return sizes;
}

bool View::spansSides(int64_t axis) const {
  auto isSide = [](char letter) { return letter == 'H' || letter == 'W'; };
  return (axes && isSide((*axes)[axis])) || std::ranges::any_of(digits[axis], isSide, &Digit::axis);
}

View View::of(int other) const { return {other, digits, axes, type}; }

View View::reshaped(const Dims &shape) const {
  if (shape == dims())
    return *this;
  requireShape(elementsOf(shape) == elementsOf(dims()), "the shape ", spell(dims()),
               " cannot become ", spell(shape));
  Digits flat;
  for (const Digits &dimension : digits)
    append(flat, dimension);
  View result{layer, {}, std::nullopt, type};
  auto next = flat.begin();
  for (int64_t size : shape) {
    Digits &dimension = result.digits.emplace_back();
    while (size > 1) {
      int64_t part = std::min(size, next->size);
      requireShape(size % part == 0 && next->size % part == 0, "from ", spell(dims()), " to ",
                   spell(shape), ", it cuts across channels, rows or columns");
      next->size /= part;
      dimension.push_back({next->axis, part, next->stride * next->size});
      size /= part;
      next += next->size == 1;
    }
  }
  return result;
}

View View::transposed(const Dims &order) const {
  View result = *this;
  for (size_t index = 0; index < order.size(); ++index) {
    result.digits[index] = digits[order[index]];
    if (axes)
      (*result.axes)[index] = (*axes)[order[index]];
  }
  return result;
}

int Assembler::add(Layer layer) {
  std::vector<Shape> operands;
  for (int operand : layer.in)
    operands.push_back(shapeOf(operand));
  std::optional<Shape> shape = importer::shapeOf(layer, operands, kInfinity);
  requireShape(shape.has_value(), "its operands' shapes do not suit it");
  requireShape(shape->channels <= ops::kMaxChannels, "it needs ", shape->channels,
               " channels, and the most is ", ops::kMaxChannels);
  requireRoom(double(shape->channels) * shape->height * shape->width <= ops::kMaxElementsRange.hi &&
                  std::max(shape->height, shape->width) <= ops::kMaxSide,
              "a tensor of shape ", spell({shape->channels, shape->height, shape->width}),
              " passes 2^32 elements, or 2^26 on a side");
  requireRoom(std::ssize(network.layers) < kMostLayers &&
                  channels + shape->channels <= kMostChannels,
              "the model passes ", kMostLayers, " layers, or ", kMostChannels, " channels in all");
  channels += shape->channels;
  firsts.try_emplace({shape->height, shape->width}, int(network.layers.size()));
  layer.shape = *shape;
  layer.name = nodeName;
  layer.op = nodeOp;
  network.layers.push_back(std::move(layer));
  return int(network.layers.size()) - 1;
}

void Assembler::pin() {
  if (network.pinnedBy.empty())
    network.pinnedBy = joinText("'", nodeName, "' (", nodeOp, ")");
}

void Assembler::measure(int layer) {
  measured[{shapeOf(layer).height, shapeOf(layer).width}] = layer;
}

int Assembler::measuredAt(int64_t height, int64_t width) const {
  return measured.contains({height, width}) ? measured.at({height, width}) : -1;
}

int Assembler::firstAt(int64_t height, int64_t width) const {
  return firsts.contains({height, width}) ? firsts.at({height, width}) : -1;
}

int Assembler::affine(int layer, Reals scale, Reals offset) {
  return add({Kind::Affine, {layer}, {}, std::move(scale), std::move(offset)});
}

int Assembler::divided(int layer, const Reals &divisor) {
  Reals scale;
  for (double each : divisor)
    scale.push_back(1 / each);
  return add({.kind = Kind::Affine, .in = {layer}, .scale = scale, .divisor = divisor});
}

int Assembler::take(int layer, const Dims &indices) {
  Budget::list(std::ssize(indices));
  return isIdentity(indices, shapeOf(layer).channels)
             ? layer
             : add({.kind = Kind::Take, .in = {layer}, .indices = indices});
}

View Assembler::viewOf(int layer, const std::string &axes, Type type) const {
  Shape shape = shapeOf(layer);
  std::map<char, int64_t> sizes{{'N', network.batch},
                                {'C', shape.channels},
                                {'H', shape.height},
                                {'W', shape.width},
                                {'1', 1}};
  View view{layer, {}, axes, type};
  for (char axis : axes)
    view.digits.push_back(whole(axis, sizes[axis]));
  return view;
}

std::optional<View> Assembler::tryArranging(const View &x, const std::string &axes) {
  if (x.rank() != std::ssize(axes))
    return std::nullopt;
  std::map<char, Digits> wanted;
  for (size_t index = 0; index < axes.size(); ++index)
    append(wanted[axes[index]], x.digits[index]);
  if (wanted['N'] != whole('N', network.batch) || !wanted['1'].empty())
    return std::nullopt;
  Shape shape = shapeOf(x.layer);
  Digits channels = wanted['C'];

  // Rows and columns are whole, and may each gain digits from the channels: a pixel shuffle.
  std::optional<Digits> down = afterWhole(wanted['H'], 'H', shape.height);
  std::optional<Digits> across = afterWhole(wanted['W'], 'W', shape.width);
  if (down && across) {
    int64_t factor = sizeOf(*down);
    if (factor != sizeOf(*across))
      return std::nullopt;
    append(channels, *down);
    append(channels, *across);
    int layer = take(x.layer, offsetsAlong(channels, 'C'));
    if (factor > 1)
      layer = add({.kind = Kind::Shuffle, .in = {layer}, .factor = factor});
    return viewOf(layer, axes, x.type);
  }

  // Or they lose their lowest digits to the channels.
  int64_t factor = shape.height / sizeOf(wanted['H']);
  if (factor < 2 || factor > ops::kFactorRange.hi || shape.width % factor != 0 ||
      wanted['H'] != whole('H', shape.height / factor, factor) ||
      wanted['W'] != whole('W', shape.width / factor, factor))
    return std::nullopt;
  if (factor == shape.height || factor == shape.width)
    pin();
  for (Digit &digit : channels) {
    int64_t unit = digit.axis == 'C' ? factor * factor : digit.axis == 'H' ? factor : 1;
    digit = {'C', digit.size, digit.stride * unit};
  }
  int layer = add({.kind = Kind::Unshuffle, .in = {x.layer}, .factor = factor});
  return viewOf(take(layer, offsetsAlong(channels, 'C')), axes, x.type);
}

View Assembler::arranged(const View &x, const std::string &axes) {
  std::optional<View> view = x.axes == axes ? x : tryArranging(x, axes);
  requireShape(view.has_value(), "it needs its operand of shape ", spell(x.dims()), " as ", axes,
               ", which no shuffle of channels or pixels gives");
  return *view;
}

View Assembler::plain(const View &x) {
  if (x.axes)
    return x;
  std::string own;
  for (const Digits &digits : x.digits)
    own += digits.empty() || own.find(digits[0].axis) != std::string::npos ? '1' : digits[0].axis;
  for (const std::string &axes :
       std::vector<std::string>{"NCHW", "NHWC", "CHW", "NCW", "HWC", "NC", "C", own})
    if (std::optional<View> view = tryArranging(x, axes))
      return *view;
  throw Objection{joinText("a tensor of shape ", spell(x.dims()),
                           " mixes the batch, channels, rows and columns as no graph can"),
                  true};
}

std::vector<std::string> Assembler::outputAxes(View &x, bool mayEndWithChannels) {
  auto inOrder = [&](const char *order) {
    Digits flat, wanted;
    for (const Digits &digits : x.digits)
      append(flat, digits);
    for (const Digits &digits : viewOf(x.layer, order, x.type).digits)
      append(wanted, digits);
    return flat == wanted;
  };
  // A flattened result is left as it is, so long as no axis is split.
  std::string seen;
  std::vector<std::string> axes;
  bool split = false;
  for (const Digits &digits : x.digits) {
    std::string &letters = axes.emplace_back();
    for (Digit digit : digits) {
      split |= seen.find(digit.axis) != std::string::npos;
      seen += digit.axis;
      letters += digit.axis;
    }
  }
  if (!split && seen.size() > size_t(x.rank() - std::ranges::count(axes, "")) && inOrder("NCHW"))
    return axes;
  x = plain(x);
  requireShape(inOrder("NCHW") || (mayEndWithChannels && inOrder("NHWC")),
               "a graph cannot give its dimensions in the order ", *x.axes);
  axes.clear();
  for (char axis : *x.axes)
    axes.emplace_back(axis == '1' ? 0 : 1, axis);
  return axes;
}

} // namespace waiops::importer::onnx
