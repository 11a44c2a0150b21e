// Operators that slide a fixed window over each channel, and the windows of convolutions.
#include "dialect/import/onnx/Call.h"

#include <cmath>

namespace waiops::importer::onnx {
namespace {

/// Pads the far ends so that a last, partial window counts, unless it would start in the padding.
void roundSidesUp(const Call &call, Window &window) {
  if (call.integer("ceil_mode", 0) == 0 || call.text("auto_pad", "NOTSET") != "NOTSET")
    return;
  for (int axis : {0, 1})
    window.pad[axis + 2] =
        std::min(window.pad[axis + 2] + window.stride[axis] - 1, window.extent(axis) - 1);
}

/// Exporters pad with minus infinity, or the least float, for a pool to ignore. No graph holds such
/// a number, so the pool takes that padding as its own. Pad spells it as a shift there and back.
int withoutLeastPadding(const Assembler &net, int index, Window &window) {
  const std::vector<Layer> &layers = net.network.layers;
  auto shifts = [](const Layer &layer, double sign) {
    return layer.kind == Kind::Affine && layer.scale == Reals{1} && layer.offset.size() == 1 &&
           layer.offset[0] * sign > 0x1p100;
  };
  if (!shifts(layers[index], -1))
    return index;
  const Layer &pad = layers[layers[index].in[0]];
  if (pad.kind != Kind::Pad || pad.mode != "constant" || !shifts(layers[pad.in[0]], 1) ||
      layers[pad.in[0]].offset[0] != -layers[index].offset[0])
    return index;
  Window wider = window;
  for (int side = 0; side < 4; ++side) {
    wider.pad[side] += pad.window.pad[side];
    if (wider.pad[side] >= window.kernel[side % 2])
      return index;
  }
  window = wider;
  return layers[pad.in[0]].in[0];
}

Values maxPool(const Call &call) {
  View x = spatialOperand(call);
  Window window = windowOf(call, call.integers("kernel_shape"));
  require(window.dilation == Window().dilation, "dilations are not supported");
  for (int side = 0; side < 4; ++side)
    require(window.pad[side] < window.kernel[side % 2], "its pads must be below its kernel");
  if (call.integer("ceil_mode", 0) == 0 && !call.text("auto_pad", "").starts_with("SAME"))
    x.layer = withoutLeastPadding(call.net, x.layer, window);
  roundSidesUp(call, window);
  int padded = padAutomatically(call, x.layer, window, -kInfinity);
  int layer = call.net.add({.kind = Kind::MaxPool, .in = {padded}, .window = window});
  return {call.net.viewOf(layer, *x.axes, x.type)};
}

Values averagePool(const Call &call) {
  Assembler &net = call.net;
  View x = spatialOperand(call);
  Window given = windowOf(call, call.integers("kernel_shape")), window = given;
  roundSidesUp(call, window);
  bool partial = window.pad != given.pad, countsPads = call.integer("count_include_pad", 0) != 0;
  Window counting = window;
  int padded = padAutomatically(call, x.layer, window, 0);
  View sums = net.viewOf(filterChannels(net, padded, window), *x.axes, x.type);
  if (countsPads ? !partial : padded == x.layer && window.pad == Window().pad)
    return {combine(net, Kind::Div, sums, scalar(double(window.taps())))};

  // Windows at the edges hold fewer elements, which the same sum over ones counts at any sides.
  int ones = net.take(x.layer, {0});
  if (countsPads) {
    ones = net.add({.kind = Kind::Pad, .in = {ones}, .window = given});
    for (int side = 0; side < 4; ++side)
      counting.pad[side] = std::max<int64_t>(0, counting.pad[side] - given.pad[side]);
  }
  ones = padAutomatically(call, net.affine(ones, {0}, {1}), counting, 0);
  View counts = net.viewOf(filterChannels(net, ones, counting), *x.axes, x.type);
  return {combine(net, Kind::Div, sums, counts)};
}

} // namespace

View spatialOperand(const Call &call) {
  const View &x = call.activation(0);
  requireShape(x.rank() == 3 || x.rank() == 4, "it must have one or two spatial dimensions");
  return call.net.arranged(x, x.rank() == 4 ? "NCHW" : "NCW");
}

Window windowOf(const Call &call, const Dims &kernel) {
  size_t count = kernel.size();
  requireShape(int64_t(count) == call.at(0).rank() - 2, "its kernel does not suit its operand");
  auto checked = [](const Dims &list, const char *name, size_t length, Interval range) {
    require(list.size() == length &&
                std::ranges::all_of(list, [&](int64_t entry) { return range.contains(entry); }),
            name, " must have ", length, " entries from ", range.lo, " to ", range.hi);
    return list;
  };
  checked(kernel, "its kernel", count, ops::kKernelRange);
  Dims strides =
      checked(call.integers("strides", Dims(count, 1)), "strides", count, {1, kLargestStride});
  Dims gaps =
      checked(call.integers("dilations", Dims(count, 1)), "dilations", count, {1, kLargestPad});
  Dims pads = checked(call.integers("pads", Dims(2 * count)), "pads", 2 * count, {0, kLargestPad});
  Window window;
  for (size_t index = 0, axis = 2 - count; index < count; ++index, ++axis) {
    window.kernel[axis] = kernel[index];
    window.stride[axis] = strides[index];
    window.dilation[axis] = gaps[index];
    window.pad[axis] = pads[index];
    window.pad[axis + 2] = pads[index + count];
  }
  std::string mode = call.text("auto_pad", "NOTSET");
  require(mode == "NOTSET" || mode == "VALID" || mode == "SAME_UPPER" || mode == "SAME_LOWER",
          "auto_pad ", mode, " is not supported");
  if (mode != "NOTSET")
    window.pad = {};
  return window;
}

int padAutomatically(const Call &call, int layer, Window &window, double fill) {
  std::string mode = call.text("auto_pad", "NOTSET");
  if (!mode.starts_with("SAME"))
    return layer;
  bool lower = mode == "SAME_LOWER";
  if (window.stride != Window().stride)
    return call.net.add({.kind = Kind::PadSame,
                         .in = {layer},
                         .lo = fill,
                         .window = {{window.extent(0), window.extent(1)}, window.stride},
                         .lower = lower});
  for (int axis : {0, 1}) {
    window.pad[axis] = (window.extent(axis) - 1 + lower) / 2;
    window.pad[axis + 2] = window.extent(axis) - 1 - window.pad[axis];
  }
  return layer;
}

int filterChannels(Assembler &net, int layer, const Window &window, std::vector<float> taps,
                   bool transposed) {
  int64_t channels = net.shapeOf(layer).channels;
  Layer conv{.kind = Kind::Conv,
             .in = {layer},
             .shape = {channels},
             .window = window,
             .groups = channels,
             .transposed = transposed,
             .structural = true};
  if (Budget::form(channels * window.taps())) {
    taps.resize(window.taps(), 1);
    for (int64_t channel = 0; channel < channels; ++channel)
      conv.weights.insert(conv.weights.end(), taps.begin(), taps.end());
  }
  return net.add(std::move(conv));
}

void addWindowRules(Rules &rules) {
  std::string pooling = "auto_pad ceil_mode dilations kernel_shape pads strides";
  rules["MaxPool"] = {maxPool, pooling + " storage_order"};
  rules["AveragePool"] = {averagePool, pooling + " count_include_pad"};
}

} // namespace waiops::importer::onnx
