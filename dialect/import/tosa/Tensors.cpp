// TOSA's operators on whole tensors: sums of products, pooling, reductions and moves.
#include "dialect/import/tosa/Rules.h"

#include <numeric>

namespace waiops::importer::tosa {
namespace {

Value channelsFirst(const Call &call, const Value &x) {
  return like(call, "Transpose", {x}, {{"perm", {0, 3, 1, 2}}});
}

Value channelsLast(const Call &call, const Value &x) {
  return like(call, "Transpose", {x}, {{"perm", {0, 2, 3, 1}}});
}

/// From TOSA's top, bottom, left and right.
Dims padsOf(const Call &call, const char *name) {
  Dims pads = call.integers(name);
  require(pads.size() == 4, name, " must have four entries");
  return {pads[0], pads[2], pads[1], pads[3]};
}

Value convolution(const Call &call) {
  Value x = channelsFirst(call, centred(call, 0, 3)), weights = centred(call, 1, 4);
  int64_t groups = 1;
  if (call.node.op == "tosa.depthwise_conv2d") { // (KH, KW, C, M)
    Dims dims = weights.dims();
    requireShape(dims.size() == 4, "its weights must have four dimensions");
    groups = dims[2];
    weights = like(call, "Reshape", {weights, listOf({1, dims[0], dims[1], -1})});
    weights = like(call, "Transpose", {weights}, {{"perm", {3, 1, 2, 0}}});
  }
  return channelsLast(call, like(call, "Conv", {x, channelsFirst(call, weights), call.at(2)},
                                 {{"group", {groups}},
                                  {"pads", padsOf(call, "pad")},
                                  {"strides", call.integers("stride")},
                                  {"dilations", call.integers("dilation")}}));
}

Value transposedConvolution(const Call &call) {
  Value weights = like(call, "Transpose", {centred(call, 1, 4)}, {{"perm", {3, 0, 1, 2}}});
  Dims cut = padsOf(call, "out_pad"), added(8);
  for (int side = 0; side < 4; ++side) {
    added[side / 2 * 4 + 1 + side % 2] = std::max<int64_t>(cut[side], 0);
    cut[side] = std::max<int64_t>(-cut[side], 0);
  }
  Value y = like(call, "ConvTranspose", {channelsFirst(call, centred(call, 0, 3)), weights},
                 {{"pads", cut}, {"strides", call.integers("stride")}});
  y = like(call, "Pad", {channelsLast(call, y), listOf(added)});
  return combine(call.net, Kind::Add, y, call.at(2));
}

Value matMul(const Call &call) {
  Assembler &net = call.net;
  Value a = centred(call, 0, 2), b = centred(call, 1, 3);
  Dims dims = b.dims();
  requireShape(a.rank() == 3 && b.rank() == 3, "its operands must have three dimensions");
  if (b.constant && dims[0] == 1)
    return like(call, "MatMul", {a, b.constant->reshaped({dims[1], dims[2]})});
  std::string axes = dims[0] == 1 ? "HWC" : "NWC";
  Layer product{Kind::MatMul};
  for (const Value *x : {&a, &b})
    product.in.push_back(x->constant ? constantLayer(net, *x->constant, axes)
                                     : net.arranged(x->view, axes).layer);
  product.exact = [=](GraphBuilder &graph, const Tensors &in) {
    return graph.add("fully_connected", in, {{"channels", dims[2]}});
  };
  return net.viewOf(net.add(product), axes, Type::Float);
}

Value maxPool(const Call &call) {
  return channelsLast(call, like(call, "MaxPool", {channelsFirst(call, call.at(0))},
                                 {{"kernel_shape", call.integers("kernel")},
                                  {"strides", call.integers("stride")},
                                  {"pads", padsOf(call, "pad")}}));
}

/// TOSA's reciprocal lies just above the true one, which for sums below 2^29 only settles ties.
Value averagePool(const Call &call) {
  Assembler &net = call.net;
  Call planar = call.with({channelsFirst(call, centred(call, 0, 1))});
  View x = spatialOperand(planar);
  Dims kernel = call.integers("kernel"), stride = call.integers("stride"),
       pads = padsOf(call, "pad");
  Window window = windowOf(planar, kernel);
  require(stride.size() == 2 && std::ranges::min(stride) >= 1 &&
              std::ranges::max(stride) <= kLargestStride && std::ranges::min(pads) >= 0 &&
              std::ranges::max(pads) <= kLargestPad,
          "its stride or its pad is out of range");
  std::ranges::copy(stride, window.stride.begin());
  std::ranges::copy(pads, window.pad.begin());
  int sums = filterChannels(net, x.layer, window);
  int counts = window.pad == Window().pad
                   ? net.affine(sums, {0}, {double(window.taps())})
                   : filterChannels(net, net.affine(x.layer, {0}, {1}), window);
  Layer mean{Kind::Div, {sums, counts}};
  mean.exact = [](GraphBuilder &graph, const Tensors &in) -> Result<int> {
    if (graph.peak(in[0]) >= 0x1p29)
      return Failure{Code::Unsupported, "its window is too large"};
    return graph.add("div", {in[0], graph.clamp(in[1], {1, INT64_MAX})}, {{"round", "half_away"}});
  };
  Value y = channelsLast(call, net.viewOf(net.add(mean), "NCHW", x.type));
  return saturated(call, combine(net, Kind::Add, y, scalar(call.constant(2).scalar())));
}

Value pad(const Call &call) {
  Dims pads = call.constant(1).reshaped({call.at(0).rank(), 2}).transposed({1, 0}).integers();
  return like(call, "Pad", {call.at(0), listOf(pads), call.at(2)});
}

Value slice(const Call &call) {
  Constant ends = foldBinary(call.constant(1), call.constant(2), [](double start, double size) {
    return size < 0 ? 0x1p40 : start + size;
  });
  return like(call, "Slice", {call.at(0), call.at(1), ends});
}

Value reverse(const Call &call) {
  int64_t axis = axisWithin(call.integer("axis", 0), call.at(0).rank());
  Budget::list(call.at(0).dims()[axis]);
  Dims indices(call.at(0).dims()[axis]);
  std::iota(indices.rbegin(), indices.rend(), 0);
  return picked(call.net, call.at(0), axis, indices);
}

/// Bilinear results are not divided by the scales' numerators.
Value resize(const Call &call) {
  Assembler &net = call.net;
  Dims scale = call.constant(1).integers(), offset = call.constant(2).integers();
  Dims border = call.constant(3).integers();
  bool nearest = call.text("mode", "").find("NEAREST") != std::string::npos;
  Value y = call.at(0);
  auto small = [](const Dims &list, size_t count, int64_t least) {
    return list.size() == count && std::ranges::all_of(list, [=](int64_t entry) {
             return entry >= least && entry <= 65536;
           });
  };
  require(y.rank() == 4 && small(scale, 4, 1) && small(offset, 2, -65536) &&
              small(border, 2, -65536),
          "its scale, offset or border is out of range");
  for (int side : {0, 1}) {
    int64_t n = scale[2 * side], d = scale[2 * side + 1], length = y.dims()[side + 1];
    int64_t count = ((length - 1) * n - offset[side] + border[side]) / d + 1;
    require(count >= 1, "a side of its result is empty");
    Budget::list(3 * count);
    require(nearest || offset[side] >= 0,
            "TOSA and MLIR's lowering disagree on a bilinear filter with a negative offset");
    Dims before, after, parts;
    for (int64_t index = 0; index < count; ++index) {
      int64_t point = index * d + offset[side], whole = point / n - (point % n < 0);
      parts.push_back(point - whole * n);
      before.push_back(
          std::clamp<int64_t>(whole + (nearest && 2 * parts.back() >= n), 0, length - 1));
      after.push_back(std::clamp<int64_t>(whole + 1, 0, length - 1));
    }
    net.pin();
    Value first = picked(net, y, side + 1, before);
    if (!nearest) {
      Value step = subtract(net, picked(net, y, side + 1, after), first);
      step = times(call, step, alongAxis(listOf(parts), side + 1, 4));
      first = combine(net, Kind::Add, times(call, first, scalar(double(n))), step);
    }
    y = first;
  }
  return y;
}

Value reduceSum(const Call &call) {
  View x = call.net.plain(call.activation(0));
  int64_t axis = axisWithin(call.integer("axis", 0), x.rank());
  char letter = (*x.axes)[axis];
  if (letter != 'H' && letter != 'W')
    return like(call, "ReduceSum", {x}, {{"axes", {axis}}});
  // ONNX's rule may go by way of a mean, which rounds.
  Window window;
  window.kernel[letter == 'W'] = x.dims()[axis];
  call.net.pin();
  return call.net.viewOf(filterChannels(call.net, x.layer, window), *x.axes, x.type);
}

} // namespace

void addTensorRules(Rules &rules) {
  std::string sums = "acc_type local_bound stride ";
  addRule(rules, "conv2d", convolution, sums + "pad dilation");
  addRule(rules, "depthwise_conv2d", convolution, sums + "pad dilation");
  addRule(rules, "transpose_conv2d", transposedConvolution, sums + "out_pad");
  addRule(rules, "matmul", matMul);
  addRule(rules, "avg_pool2d", averagePool, "acc_type kernel stride pad");
  addRule(rules, "max_pool2d", maxPool, "kernel stride pad nan_mode");
  addRule(rules, "identity", same("Identity"));
  addRule(rules, "reshape", same("Reshape"));
  addRule(rules, "transpose", same("Transpose", "perms", "perm"), "perms");
  addRule(rules, "concat", same("Concat", "axis", "axis"), "axis");
  addRule(rules, "tile", same("Tile"));
  addRule(rules, "pad", pad);
  addRule(rules, "slice", slice);
  addRule(rules, "reverse", reverse, "axis");
  addRule(rules, "resize", resize, "mode");
  addRule(rules, "reduce_sum", reduceSum, "axis");
  for (const char *name : {"reduce_max", "reduce_any"})
    addRule(rules, name, same("ReduceMax", "axis", "axes"), "axis nan_mode");
  for (const char *name : {"reduce_min", "reduce_all"})
    addRule(rules, name, same("ReduceMin", "axis", "axes"), "axis nan_mode");
  auto argMax = [](const Call &call) {
    return like(call, "ArgMax", call.in, {{"axis", call.integers("axis")}, {"keepdims", {0}}});
  };
  addRule(rules, "argmax", argMax, "axis nan_mode");
}

} // namespace waiops::importer::tosa
