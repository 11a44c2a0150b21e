// Convolutions and products of matrices, whose weights are constants.
#include "dialect/import/onnx/Call.h"

#include <cmath>

namespace waiops::importer::onnx {
namespace {

/// `weights` is (outputs, ...), in the order of Layer::weights. If they were dequantised with a
/// step for each output, the layer keeps their integers, and the steps follow it.
int addConvolution(Assembler &net, Layer conv, const Constant &weights, const Reals &bias) {
  requireShape(elementsOf(weights.dims) > 0, "it has no weights");
  int64_t outputs = weights.dims[0], count = std::ssize(weights.data) / outputs;
  requireShape(bias.size() == 1 || std::ssize(bias) == outputs, "its bias has ", bias.size(),
               " entries, and must have ", outputs);
  conv.shape.channels = outputs;
  if (weights.isHollow())
    return net.add(std::move(conv));
  Reals steps;
  for (int64_t at = 0; at < std::ssize(weights.steps); ++at) {
    if (at % count == 0)
      steps.push_back(weights.steps[at]);
    if (weights.steps[at] != steps.back()) {
      steps.clear();
      break;
    }
  }
  conv.weights.assign(weights.data.begin(), weights.data.end());
  if (steps.empty()) {
    conv.offset = bias;
    return net.add(std::move(conv));
  }
  for (size_t at = 0; at < weights.data.size(); ++at)
    conv.weights[at] = float(std::rint(weights.data[at] / weights.steps[at]));
  return net.affine(net.add(std::move(conv)), steps, bias);
}

/// Turns `output_shape` and `auto_pad` into pads, which do not depend on the sides.
void cropTransposed(const Call &call, const View &x, Window &window) {
  std::string mode = call.text("auto_pad", "NOTSET");
  Dims wanted = call.integers("output_shape"), extra = call.integers("output_padding");
  for (int axis = 1, back = 1; back <= x.rank() - 2; --axis, ++back) {
    if (std::ssize(extra) >= back)
      window.outputPad[axis] = extra.end()[-back];
    int64_t side = x.dims().end()[-back], stride = window.stride[axis];
    require(window.outputPad[axis] >= 0 &&
                window.outputPad[axis] < std::max(stride, window.dilation[axis]),
            "output_padding must be below the stride or the dilation");
    if (std::ssize(wanted) < back && !mode.starts_with("SAME"))
      continue;
    if (!wanted.empty() && !call.net.network.declaresSides)
      call.net.pin();
    int64_t total = (side - 1) * stride + window.extent(axis) + window.outputPad[axis] -
                    (std::ssize(wanted) < back ? side * stride : wanted.end()[-back]);
    requireShape(std::abs(total) <= ops::kMaxSide, "output_shape is too far from its own sides");
    window.outputPad[axis] -= std::min<int64_t>(total, 0);
    total = std::max<int64_t>(total, 0);
    window.pad[axis] = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
    window.pad[axis + 2] = total - window.pad[axis];
  }
}

Values convolution(const Call &call, bool transposed) {
  const Constant &given = call.constant(1);
  View x = spatialOperand(call);
  requireShape(given.rank() == x.rank(), "its weights and its operand differ in rank");
  Layer conv{.kind = Kind::Conv,
             .window = windowOf(call, {given.dims.begin() + 2, given.dims.end()}),
             .groups = call.integer("group", 1),
             .transposed = transposed};
  int64_t groups = conv.groups, taps = conv.window.taps();
  require(groups >= 1 && given.dims[0] % groups == 0, "its groups do not divide its channels");
  int64_t first = given.dims[0] / groups, second = given.dims[1];
  requireShape(first > 0, "it has no weights");
  Constant weights = given.reshaped({groups, first, second, taps})
                         .transposed(transposed ? Dims{0, 2, 3, 1} : Dims{0, 1, 3, 2});
  weights.dims = {groups * weights.dims[1], taps, weights.dims[3]};
  if (transposed)
    cropTransposed(call, x, conv.window);
  conv.in = {transposed ? x.layer : padAutomatically(call, x.layer, conv.window, 0)};
  int layer =
      addConvolution(call.net, conv, weights, call.has(2) ? call.constant(2).data : Reals{0});
  return {call.net.viewOf(layer, *x.axes, x.type)};
}

/// x · weightsᵀ, over x's last dimension.
View multiplyByMatrix(Assembler &net, const View &x, Constant weights) {
  requireShape(x.rank() >= 1 && x.dims().back() == weights.dims[1], "the shapes ", spell(x.dims()),
               " and ", spell({weights.dims[1], weights.dims[0]}), " do not multiply");
  Shape shape = net.shapeOf(x.layer);
  const Digits &summed = x.digits.back();
  auto holds = [&](char axis) { return std::ranges::count(summed, axis, &Digit::axis) > 0; };
  bool flattened = holds('H') || holds('W');
  requireShape(!holds('N') && weights.dims[1] == (flattened ? shape.elements() : shape.channels),
               "it must sum over all channels, or over a whole flattened tensor");
  Layer conv{Kind::Conv, {x.layer}};
  if (flattened) {
    requireShape(std::max(shape.height, shape.width) <= ops::kKernelRange.hi,
                 "it sums over a side past ", ops::kKernelRange.hi);
    net.pin();
    conv.window.kernel = {shape.height, shape.width};
  }
  Dims channels = offsetsAlong(summed, 'C'), rows = offsetsAlong(summed, 'H');
  Dims columns = offsetsAlong(summed, 'W'), order(channels.size());
  for (size_t k = 0; k < order.size(); ++k)
    order[(rows[k] * shape.width + columns[k]) * shape.channels + channels[k]] = int64_t(k);

  View y = x.of(addConvolution(net, conv, weights.taken(1, order), {0}));
  y.digits.back() = net.viewOf(y.layer, "C", y.type).digits[0];
  if (y.axes && y.axes->back() != 'C')
    y.axes.reset();
  return y;
}

Values gemm(const Call &call) {
  const View &x = call.real(0);
  const Constant &weights = call.constant(1);
  requireShape(x.rank() == 2 && weights.rank() == 2, "its operands must be matrices");
  Assembler &net = call.net;
  Value y = multiplyByMatrix(net, call.integer("transA", 0) ? x.transposed({1, 0}) : x,
                             call.integer("transB", 0) ? weights : weights.transposed({1, 0}));
  y = combine(net, Kind::Mul, y, scalar(call.number("alpha", 1)));
  if (call.has(2))
    y = combine(net, Kind::Add, y,
                combine(net, Kind::Mul, call.at(2), scalar(call.number("beta", 1))));
  return {y};
}

Values matMul(const Call &call) {
  const Constant &weights = call.constant(1);
  requireShape(weights.rank() == 2, "its second operand must be one matrix");
  return {multiplyByMatrix(call.net, call.real(0), weights.transposed({1, 0}))};
}

} // namespace

void addProductRules(Rules &rules) {
  std::string window = "auto_pad dilations group kernel_shape pads strides";
  rules["Conv"] = {[](const Call &call) { return convolution(call, false); }, window};
  rules["ConvTranspose"] = {[](const Call &call) { return convolution(call, true); },
                            window + " output_padding output_shape"};
  rules["Gemm"] = {gemm, "alpha beta transA transB broadcast"};
  rules["MatMul"] = {matMul};
}

} // namespace waiops::importer::onnx
