// Operators that slide a fixed window over each channel: pooling and resizing.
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

Values maxPool(const Call &call) {
  View x = spatialOperand(call);
  Window window = windowOf(call, call.integers("kernel_shape"));
  require(window.dilation == Window().dilation, "dilations are not supported");
  for (int side = 0; side < 4; ++side)
    require(window.pad[side] < window.kernel[side % 2], "its pads must be below its kernel");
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

/// How one input adds to the outputs around it, along one axis.
struct Spline {
  int64_t first = 0; ///< The first tap's output, counted from the input's own first output.
  std::vector<float> taps;
};

/// Linear taps are in units of 1 / (2 · factor).
Spline splineOf(const Call &call, int64_t factor, bool linear) {
  bool early = call.opset < 11 || call.node.op == "Upsample";
  std::string place =
      call.text("coordinate_transformation_mode", early ? "asymmetric" : "half_pixel");
  std::string nearest = call.text("nearest_mode", early ? "floor" : "round_prefer_floor");
  require(place == "asymmetric" || place == "half_pixel" || place == "pytorch_half_pixel" ||
              place == "half_pixel_symmetric",
          "coordinate_transformation_mode ", place, " is not supported");
  int64_t unit = 2 * factor;
  // The distances, from an input to where an output samples, at which that input is the one taken.
  std::map<std::string, Interval> reaches{{"floor", {0, unit - 1}},
                                          {"ceil", {1 - unit, 0}},
                                          {"round_prefer_floor", {1 - factor, factor}},
                                          {"round_prefer_ceil", {-factor, factor - 1}}};
  require(reaches.contains(nearest), "nearest_mode ", nearest, " is not supported");
  Spline spline;
  for (int64_t output = -unit; output <= unit; ++output) {
    int64_t distance = 2 * output + (place == "asymmetric" ? 0 : 1 - factor);
    int64_t tap = linear ? unit - std::abs(distance) : reaches[nearest].contains(distance);
    if (tap > 0 && spline.taps.empty())
      spline.first = output;
    if (tap > 0)
      spline.taps.push_back(float(tap));
  }
  return spline;
}

/// For each of the operand's dimensions.
Reals resizeFactors(const Call &call) {
  Dims dims = call.at(0).dims(), axes = call.integers("axes");
  bool bySizes = call.has(3);
  Constant given = call.hasAttribute("scales") ? call.attribute("scales")
                   : bySizes                   ? call.folded(3)
                                               : call.constant(call.in.size() == 2 ? 1 : 2);
  if (bySizes && !given.isSized() && !call.net.network.declaresSides)
    call.net.pin();
  requireShape(given.data.size() == (axes.empty() ? dims.size() : axes.size()),
               "it must have a scale or a size for each axis");
  Reals factors(dims.size(), 1);
  for (size_t index = 0; index < given.data.size(); ++index) {
    size_t axis = axes.empty() ? index : axisWithin(axes[index], std::ssize(dims));
    factors[axis] = given.data[index] / (bySizes ? double(dims[axis]) : 1);
    require(factors[axis] >= 1 && factors[axis] <= 256 && factors[axis] == std::rint(factors[axis]),
            "only enlarging by a whole factor, up to 256, is supported");
  }
  return factors;
}

Values resize(const Call &call) {
  Assembler &net = call.net;
  std::string mode = call.text("mode", "nearest");
  require(mode == "nearest" || mode == "linear", "mode ", mode, " is not supported");
  require(call.text("keep_aspect_ratio_policy", "stretch") == "stretch",
          "keep_aspect_ratio_policy is not supported");
  bool linear = mode == "linear";
  View x = net.plain(linear ? call.real(0) : call.activation(0));
  Reals factors = resizeFactors(call);
  Window window;
  for (size_t index = 0; index < factors.size(); ++index) {
    char axis = (*x.axes)[index];
    requireShape(factors[index] == 1 || axis == 'H' || axis == 'W', "only sides can be resized");
    if (factors[index] > 1)
      window.stride[axis == 'W'] = int64_t(factors[index]);
  }
  auto [down, across] = window.stride;
  Spline splines[] = {splineOf(call, down, linear), splineOf(call, across, linear)};
  if (!linear && down == across && splines[0].first == 0) {
    Dims copies;
    for (int64_t index = 0; index < net.shapeOf(x.layer).channels * down * down; ++index)
      copies.push_back(index / (down * down));
    int layer = net.add({.kind = Kind::Shuffle, .in = {net.take(x.layer, copies)}, .factor = down});
    return {net.viewOf(layer, *x.axes, x.type)};
  }

  // Sampling past an edge takes the edge, so the edges are repeated, and cut off again afterwards.
  int layer = net.add(
      {.kind = Kind::Pad, .in = {x.layer}, .window = {.pad = {1, 1, 1, 1}}, .mode = "edge"});
  for (int axis : {0, 1}) {
    window.kernel[axis] = std::ssize(splines[axis].taps);
    window.pad[axis] = window.stride[axis] - splines[axis].first;
    window.pad[axis + 2] = window.kernel[axis] + splines[axis].first;
  }
  std::vector<float> taps;
  for (float row : splines[0].taps)
    for (float column : splines[1].taps)
      taps.push_back(row * column);
  layer = filterChannels(net, layer, window, taps, true);
  if (linear)
    layer = net.affine(layer, {0.25 / double(down * across)});
  return {net.viewOf(layer, *x.axes, x.type)};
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
  checked(kernel, "its kernel", count, {1, 1024});
  Dims strides = checked(call.integers("strides", Dims(count, 1)), "strides", count, {1, 1024});
  Dims gaps = checked(call.integers("dilations", Dims(count, 1)), "dilations", count, {1, 65536});
  Dims pads = checked(call.integers("pads", Dims(2 * count)), "pads", 2 * count, {0, 65536});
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
  taps.resize(window.taps(), 1);
  int64_t channels = net.shapeOf(layer).channels;
  Layer conv{.kind = Kind::Conv,
             .in = {layer},
             .shape = {channels},
             .window = window,
             .groups = channels,
             .transposed = transposed,
             .structural = true};
  for (int64_t channel = 0; channel < channels; ++channel)
    conv.weights.insert(conv.weights.end(), taps.begin(), taps.end());
  return net.add(std::move(conv));
}

void addWindowRules(Rules &rules) {
  std::string pooling = "auto_pad ceil_mode dilations kernel_shape pads strides";
  rules["MaxPool"] = {maxPool, pooling + " storage_order"};
  rules["AveragePool"] = {averagePool, pooling + " count_include_pad"};
  // The last four matter only to shrinking, to cubic filters and to cropping, all of them refused.
  rules["Resize"] = rules["Upsample"] = {
      resize, "axes coordinate_transformation_mode keep_aspect_ratio_policy mode nearest_mode "
              "scales antialias cubic_coeff_a exclude_outside extrapolation_value"};
}

} // namespace waiops::importer::onnx
