// Resize. By whole factors it is a fixed filter, which holds at any sides.
#include "dialect/import/onnx/Call.h"

#include <cmath>

namespace waiops::importer::onnx {
namespace {

/// How one dimension changes. The factor is a fraction, so that ties stay ties.
struct Stretch {
  int64_t from, to;
  double times, over;

  int64_t enlargement() const { return std::fmod(times, over) == 0 ? int64_t(times / over) : 0; }
  int64_t reduction() const { return std::fmod(over, times) == 0 ? int64_t(over / times) : 0; }
};

class Sampler {
public:
  explicit Sampler(const Call &call)
      : mode(call.text("mode", "nearest")), cubic(call.number("cubic_coeff_a", -0.75)) {
    bool early = call.opset < 11 || call.node.op == "Upsample";
    place = call.text("coordinate_transformation_mode", early ? "asymmetric" : "half_pixel");
    rounding = call.text("nearest_mode", early ? "floor" : "round_prefer_floor");
    require(mode == "nearest" || mode == "linear" || mode == "cubic", "mode ", mode,
            " is not supported");
    require(place == "asymmetric" || place == "align_corners" || place == "half_pixel" ||
                place == "pytorch_half_pixel" || place == "half_pixel_symmetric" ||
                place == "tf_half_pixel_for_nn",
            "coordinate_transformation_mode ", place, " is not supported");
    require(rounding == "floor" || rounding == "ceil" || rounding == "round_prefer_floor" ||
                rounding == "round_prefer_ceil",
            "nearest_mode ", rounding, " is not supported");
    require(nearest() || place != "tf_half_pixel_for_nn",
            "tf_half_pixel_for_nn needs mode nearest");
    require(mode != "cubic" || call.integer("exclude_outside", 0) == 0,
            "exclude_outside is not supported");
  }

  bool nearest() const { return mode == "nearest"; }
  /// How many inputs on each side of a point count.
  int64_t reach() const { return mode == "cubic" ? 2 : 1; }

  /// Whether where an output samples depends on more than its own index and the factor.
  bool dependsOnSides(const Stretch &s) const {
    return s.times != s.over &&
           (place == "align_corners" || (place == "pytorch_half_pixel" && s.to == 1) ||
            (place == "half_pixel_symmetric" && s.enlargement() == 0));
  }

  double pointOf(int64_t index, const Stretch &s) const {
    auto output = double(index);
    double length = double(s.from) * s.times / s.over;
    if (place == "asymmetric" || s.times == s.over)
      return output * s.over / s.times;
    if (place == "tf_half_pixel_for_nn")
      return (output + 0.5) * s.over / s.times;
    if (place == "align_corners") {
      require(float(length) == float(s.to), "with align_corners, a scale must give a whole length");
      return s.to == 1 ? 0 : output * double(s.from - 1) / double(s.to - 1);
    }
    if (place == "pytorch_half_pixel" && s.to == 1) {
      require(mode != "cubic", "a cubic filter to a length of 1 has no agreed meaning");
      return 0;
    }
    double shift = place == "half_pixel_symmetric" ? s.from * (1 - double(s.to) / length) / 2 : 0;
    return shift + (output + 0.5) * s.over / s.times - 0.5;
  }

  double weightOf(int64_t input, double point) const {
    if (nearest())
      return double(input) == (rounding == "floor"               ? std::floor(point)
                               : rounding == "ceil"              ? std::ceil(point)
                               : rounding == "round_prefer_ceil" ? std::floor(point + 0.5)
                                                                 : std::ceil(point - 0.5));
    double d = std::abs(point - double(input));
    if (mode == "linear")
      return std::max(0.0, 1 - d);
    return d < 1 ? ((cubic + 2) * d - cubic - 3) * d * d + 1
                 : (d < 2) * cubic * (((d - 5) * d + 8) * d - 4);
  }

private:
  std::string mode, place, rounding;
  double cubic;
};

/// For each of the operand's dimensions.
std::vector<Stretch> stretchesOf(const Call &call) {
  Dims dims = call.at(0).dims(), axes = call.integers("axes");
  bool bySizes = call.has(3) && !call.folded(3).data.empty();
  Constant given = call.hasAttribute("scales") ? call.attribute("scales")
                   : bySizes                   ? call.folded(3)
                                               : call.constant(call.in.size() == 2 ? 1 : 2);
  if (bySizes && !given.isSized() && !call.net.network.declaresSides)
    call.net.pin();
  requireShape(given.data.size() == (axes.empty() ? dims.size() : axes.size()),
               "it must have a scale or a size for each axis");
  std::vector<Stretch> stretches;
  for (int64_t dim : dims)
    stretches.push_back({dim, dim, 1, 1});
  for (size_t index = 0; index < given.data.size(); ++index) {
    Stretch &s = stretches[axes.empty() ? index : axisWithin(axes[index], std::ssize(dims))];
    s.times = given.data[index];
    s.over = bySizes ? double(s.from) : 1;
    if (double whole = std::rint(1 / s.times); !bySizes && float(1 / whole) == float(s.times))
      s = {s.from, 0, 1, whole};
    // ONNX takes the product as a float, so 10 times 0.7 is 7, though that scale is a little less.
    double length = double(s.from) * s.times / s.over;
    length = std::floor(bySizes ? length : float(length));
    requireShape(length >= 1, "a side of its result is empty");
    requireRoom(length <= ops::kMaxSide, "a side of its result passes 2^26");
    s.to = int64_t(length);
  }
  return stretches;
}

/// Each channel through the product of two filters, whose taps are whole in `unit`s of 1.
int filtered(Assembler &net, int layer, Window window, const Reals (&taps)[2], double unit,
             bool transposed) {
  Budget::list(std::ssize(taps[0]) * std::ssize(taps[1]));
  std::vector<float> product;
  for (double row : taps[0])
    for (double column : taps[1])
      product.push_back(float(std::rint(row * column * unit)));
  window.kernel = {std::ssize(taps[0]), std::ssize(taps[1])};
  layer = filterChannels(net, layer, window, product, transposed);
  return unit == 1 ? layer : net.divided(layer, {unit});
}

int enlarged(Assembler &net, int layer, const Sampler &sampler, const Stretch (&sides)[2]) {
  Window window{.stride = {sides[0].enlargement(), sides[1].enlargement()}};
  int64_t reach = sampler.reach(), firsts[2] = {};
  Reals taps[2];
  for (int axis : {0, 1}) {
    // What the input 0 adds to the outputs around it.
    int64_t factor = window.stride[axis], limit = (reach + 1) * factor;
    Budget::list(16 * limit);
    for (int64_t output = -limit; output <= limit; ++output)
      if (double tap = sampler.weightOf(0, sampler.pointOf(output, sides[axis])); tap != 0) {
        firsts[axis] = taps[axis].empty() ? output : firsts[axis];
        taps[axis].resize(output - firsts[axis]);
        taps[axis].push_back(tap);
      }
    window.pad[axis] = reach * factor - firsts[axis];
    window.pad[axis + 2] = std::ssize(taps[axis]) + firsts[axis] + (reach - 1) * factor;
  }
  auto [down, across] = window.stride;
  if (int64_t count = net.shapeOf(layer).channels * down * down;
      sampler.nearest() && down == across && firsts[0] == 0 && count <= ops::kMaxChannels) {
    Dims copies;
    for (int64_t index = 0; index < count; ++index)
      copies.push_back(index / (down * down));
    return net.add({.kind = Kind::Shuffle, .in = {net.take(layer, copies)}, .factor = down});
  }
  // Sampling past an edge takes the edge, so the edges are repeated, and cut off again afterwards.
  layer = net.add({.kind = Kind::Pad,
                   .in = {layer},
                   .window = {.pad = {reach, reach, reach, reach}},
                   .mode = "edge"});
  double unit = sampler.nearest() ? 1 : reach == 1 ? double(4 * down * across) : 0x1p15;
  return filtered(net, layer, window, taps, unit, true);
}

int reduced(Assembler &net, int layer, const Sampler &sampler, const Stretch (&sides)[2]) {
  Window window{.stride = {sides[0].reduction(), sides[1].reduction()}};
  Reals taps[2];
  for (int axis : {0, 1})
    for (int64_t input = 0; input < window.stride[axis]; ++input)
      taps[axis].push_back(sampler.weightOf(input, sampler.pointOf(0, sides[axis])));
  return filtered(net, layer, window, taps, sampler.nearest() ? 1 : 4, false);
}

/// By any factor, at these sides only: each tap picks its rows or columns, and weighs them.
Value resampled(Assembler &net, const Value &x, int64_t axis, const Sampler &sampler,
                const Stretch &s) {
  net.pin();
  Value sum;
  for (int64_t tap = 1 - sampler.reach(); tap <= sampler.reach(); ++tap) {
    Budget::list(8 * s.to); // a point costs several indices' time
    Dims indices;
    Constant weights{{s.to}};
    for (int64_t output = 0; output < s.to; ++output) {
      double point = sampler.pointOf(output, s);
      int64_t input = int64_t(std::floor(point)) + tap;
      weights.data.push_back(sampler.weightOf(input, point));
      input += sampler.nearest() && weights.data.back() == 0;
      indices.push_back(std::clamp<int64_t>(input, 0, s.from - 1));
    }
    Value part = picked(net, x, axis, indices);
    if (sampler.nearest())
      return part;
    part = combine(net, Kind::Mul, part, alongAxis(weights, axis, x.rank()));
    sum = sum.present() ? combine(net, Kind::Add, sum, part) : part;
  }
  return sum;
}

Values resize(const Call &call) {
  Assembler &net = call.net;
  Sampler sampler(call);
  require(call.text("keep_aspect_ratio_policy", "stretch") == "stretch",
          "keep_aspect_ratio_policy is not supported");
  View x = net.plain(sampler.nearest() ? call.activation(0) : call.real(0));
  std::vector<Stretch> stretches = stretchesOf(call);
  Stretch sides[2] = {{1, 1, 1, 1}, {1, 1, 1, 1}};
  bool enlarges = true, reduces = sampler.reach() == 1;
  for (size_t index = 0; index < stretches.size(); ++index) {
    const Stretch &s = stretches[index];
    char axis = (*x.axes)[index];
    if (s.times == s.over)
      continue;
    requireShape(axis == 'H' || axis == 'W', "only sides can be resized");
    require(s.times > s.over || call.integer("antialias", 0) == 0, "antialias is not supported");
    sides[axis == 'W'] = s;
    enlarges &= !sampler.dependsOnSides(s) && Interval{1, 64}.contains(s.enlargement());
    reduces &= !sampler.dependsOnSides(s) && Interval{1, 64}.contains(s.reduction());
  }
  // Sizes that the model computes need not keep their factor at other sides. If they are another
  // tensor's, the result is held to that one's; else they must come from the operand's own.
  bool computed = call.has(3) && call.folded(3).isSized();
  Shape own = net.shapeOf(x.layer);
  int like = !computed ? -1
                       : net.measuredAt(own.height * sides[0].enlargement(),
                                        own.width * sides[1].enlargement());
  if (like >= 0 && own.height * own.width == 1)
    return {net.viewOf(atSidesOf(net, x.layer, like), *x.axes, x.type)};
  if (computed && (!enlarges || (like < 0 && net.measuredAt(own.height, own.width) < 0)))
    net.pin();
  if (enlarges || reduces) {
    int layer = (enlarges ? enlarged : reduced)(net, x.layer, sampler, sides);
    return {net.viewOf(like < 0 ? layer : atSidesOf(net, layer, like), *x.axes, x.type)};
  }
  Value y = x;
  for (int64_t axis = 0; axis < x.rank(); ++axis)
    if (stretches[axis].times != stretches[axis].over)
      y = resampled(net, y, axis, sampler, stretches[axis]);
  return {y};
}

} // namespace

void addResizeRules(Rules &rules) {
  // The extrapolation value matters only to cropping, which is refused.
  rules["Resize"] = rules["Upsample"] = {
      resize, "axes coordinate_transformation_mode keep_aspect_ratio_policy mode nearest_mode "
              "scales antialias cubic_coeff_a exclude_outside extrapolation_value"};
}

} // namespace waiops::importer::onnx
