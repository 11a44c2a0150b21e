// TOSA's integer operators. Most are an ONNX rule on whole numbers; those that round say how.
#include "dialect/import/emit/GraphBuilder.h"
#include "dialect/import/onnx/Call.h"
#include "dialect/import/tosa/Reader.h"

#include <cmath>

namespace waiops::importer {
namespace {

using namespace onnx;
using Tensors = std::vector<int>;

Type resultType(const Call &call) { return Type(call.integer("result_type", 0)); }
Interval resultRange(const Call &call) { return *rangeOf(resultType(call)); }

Constant listOf(const Dims &values) {
  return {{std::ssize(values)}, {values.begin(), values.end()}, Type::Int64};
}

/// Applies an ONNX operator.
Value like(const Call &call, const char *op, Values operands,
           const std::map<std::string, Dims> &attributes = {}) {
  Node node{call.node.name, op};
  for (const auto &[name, values] : attributes)
    node.attributes[name].value = [constant = listOf(values)] { return constant; };
  return standardRules().at(op).apply({node, 13, call.net, std::move(operands)})[0];
}

Value channelsFirst(const Call &call, const Value &x) {
  return like(call, "Transpose", {x}, {{"perm", {0, 3, 1, 2}}});
}

Value channelsLast(const Call &call, const Value &x) {
  return like(call, "Transpose", {x}, {{"perm", {0, 2, 3, 1}}});
}

/// An operand less the zero point that another holds.
Value centred(const Call &call, size_t operand, size_t zero) {
  return subtract(call.net, call.at(operand), scalar(call.constant(zero).scalar()));
}

/// From TOSA's top, bottom, left and right.
Dims padsOf(const Call &call, const char *name) {
  Dims pads = call.integers(name);
  require(pads.size() == 4, name, " must have four entries");
  return {pads[0], pads[2], pads[1], pads[3]};
}

/// `approximate` is what the check compares with; `exact` is what the graph does.
Value exactly(const Call &call, const Value &x, Layer approximate, const Layer::Exact &exact) {
  requireShape(!x.constant, "its operands are all constants, which it cannot fold");
  approximate.in = {x.view.layer};
  approximate.exact = exact;
  return x.view.of(call.net.add(std::move(approximate)));
}

/// TOSA cuts such a result to its type, and a graph never wraps.
Value withinType(const Call &call, const Value &x) {
  return exactly(
      call, x, {Kind::Affine},
      [range = resultRange(call)](GraphBuilder &graph, const Tensors &in) -> Result<int> {
        if (!range.contains(graph.bound(in[0])))
          return Failure{Code::Unproven, "its bounds do not rule out that it wraps"};
        return in[0];
      });
}

/// R(x · mul, 2^shift) + zero, held to `range`. The lists lie along the last dimension.
Value rescaled(const Call &call, const Value &operand, const Dims &mul, const Dims &shift,
               const char *round, int64_t zero, Interval range) {
  requireShape(!operand.constant, "its operands are all constants, which it cannot fold");
  View x = mul.size() == 1 ? operand.view : call.net.plain(operand.view);
  requireShape(
      mul.size() == shift.size() &&
          (mul.size() == 1 || (x.axes->ends_with('C') && x.dims().back() == std::ssize(mul))),
      "its multipliers and shifts must lie along the channels");
  Reals steps;
  for (size_t c = 0; c < mul.size(); ++c) {
    require(mul[c] >= 0 && shift[c] >= 0 && shift[c] <= 62,
            "a multiplier or a shift is out of range");
    steps.push_back(std::ldexp(1, int(shift[c])) / double(mul[c]));
  }
  Layer layer{Kind::Round, {}, {}, steps, {double(zero)}, double(range.lo), double(range.hi)};
  layer.lower = std::string_view(round) == "floor";
  return exactly(call, x, layer, [=](GraphBuilder &graph, const Tensors &in) {
    int y = graph.add("rescale", in, {{"mul", mul}, {"shift", shift}, {"round", round}});
    return graph.clamp(zero == 0 ? y : graph.add("rescale", {y}, {{"add", zero}}), range);
  });
}

Value rescale(const Call &call) {
  std::string mode = call.text("rounding_mode", "");
  require(mode.find("INEXACT") == std::string::npos, "INEXACT_ROUND has no one result");
  auto zeroPoint = [&](size_t operand, const char *flag, Type type) {
    Interval range = *rangeOf(type);
    require((call.integer(flag, 0) != 0) == (range.lo == 0), flag,
            " must agree with the tensor's type, such as ui8");
    auto zero = int64_t(call.constant(operand).scalar());
    return zero < range.lo ? zero + range.hi + 1 : zero;
  };
  Value x = subtract(
      call.net, call.at(0),
      scalar(double(zeroPoint(3, "input_unsigned", Type(call.integer("operand_type", 0))))));
  return rescaled(call, x, call.constant(1).integers(), call.constant(2).integers(),
                  mode.find("DOUBLE") == std::string::npos ? "half_up" : "double",
                  zeroPoint(4, "output_unsigned", resultType(call)), resultRange(call));
}

Value table(const Call &call) {
  Dims entries = call.constant(1).integers();
  require(entries.size() == 256 || entries.size() == 513, "it must have 256 or 513 entries");
  int64_t frac = entries.size() == 256 ? 0 : 7, origin = -(int64_t{128} << (frac ? 8 : 0));
  auto function = [=](double x) {
    double unit = std::ldexp(1, int(frac));
    double at = std::clamp((x - double(origin)) / unit, 0.0, double(entries.size() - 1));
    return unit *
           std::lerp(entries[size_t(at)], entries[size_t(std::ceil(at))], at - std::floor(at));
  };
  return exactly(call, call.at(0), {.kind = Kind::Function, .function = function},
                 [=](GraphBuilder &graph, const Tensors &in) {
                   return graph.add("table", in,
                                    {{"origin", origin}, {"values", entries}, {"frac", frac}});
                 });
}

Value convolution(const Call &call) {
  Value x = channelsFirst(call, centred(call, 0, 3)), weights = centred(call, 1, 4);
  int64_t groups = 1;
  if (call.node.op == "tosa.depthwise_conv2d") { // (KH, KW, C, M)
    Dims dims = weights.dims();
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
  Dims dims = call.constant(1).dims;
  require(dims[0] == 1, "its second operand must be one matrix");
  return like(call, "MatMul",
              {centred(call, 0, 2), centred(call, 1, 3).constant->reshaped({dims[1], dims[2]})});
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
  return rescaled(call, y, {1}, {0}, "half_up", int64_t(call.constant(2).scalar()),
                  resultRange(call));
}

Value multiply(const Call &call) {
  Value y = combine(call.net, Kind::Mul, call.at(0), call.at(1));
  if (!y.constant && call.net.network.layers[y.view.layer].kind == Kind::Mul)
    call.net.network.layers[y.view.layer].exact = [](GraphBuilder &graph, const Tensors &in) {
      return graph.add("mul", in);
    };
  Dims shift = call.constant(2).integers();
  return shift == Dims{0} ? withinType(call, y)
                          : rescaled(call, y, {1}, shift, "half_up", 0, resultRange(call));
}

Value shiftRight(const Call &call) {
  return rescaled(call, call.at(0), {1}, {int64_t(call.constant(1).scalar())},
                  call.integer("round", 0) ? "half_up" : "floor", 0, resultRange(call));
}

Value negate(const Call &call) {
  Value y = subtract(call.net, scalar(0), centred(call, 0, 1));
  return rescaled(call, y, {1}, {0}, "half_up", int64_t(call.constant(2).scalar()),
                  resultRange(call));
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

using Apply = std::function<Value(const Call &)>;

/// The same operands through an ONNX operator. `from` and `to` name an attribute in each.
Apply same(const char *op, const char *from = nullptr, const char *to = nullptr) {
  return [=](const Call &call) {
    return from ? like(call, op, call.in, {{to, call.integers(from)}}) : like(call, op, call.in);
  };
}

/// ONNX's arithmetic takes the activations for real numbers, and the result gets its type back.
Rule ruleOf(const Apply &apply, const std::string &attributes) {
  return {
      [=](const Call &given) -> Values {
        require(rangeOf(resultType(given)).has_value(), "only the integer profile is supported");
        Node node = given.node;
        Call call{node, given.opset, given.net, given.in};
        if (call.has(0))
          node.attributes["operand_type"].value = [&] { return listOf({int(given.at(0).type())}); };
        for (Value &operand : call.in) {
          requireShape(rangeOf(operand.type()).has_value(), "its operands must be integers");
          operand.view.type = Type::Float;
        }
        call.net.network.quantised = true;
        Value y = apply(call);
        if (y.constant)
          return {y};
        // Scalings are carried out at once, so that every operand counts in steps of 1.
        y = exactly(call, y, {Kind::Affine},
                    [](GraphBuilder &, const Tensors &in) { return in[0]; });
        y.view.type = resultType(call);
        return {y};
      },
      attributes + " result_type"};
}

Rules makeRules() {
  Rules rules;
  auto add = [&](const std::string &name, const Apply &apply, const std::string &attributes = "") {
    rules["tosa." + name] = ruleOf(apply, attributes);
  };
  for (const char *name : {"const", "const_shape"})
    add(name, [](const Call &call) { return call.attribute("values"); }, "values");
  rules["arith.constant"] =
      ruleOf([](const Call &call) { return call.attribute("value"); }, "value");
  rules["func.return"] = standardRules().at("Identity");

  std::string sums = "acc_type local_bound stride ";
  add("conv2d", convolution, sums + "pad dilation");
  add("depthwise_conv2d", convolution, sums + "pad dilation");
  add("transpose_conv2d", transposedConvolution, sums + "out_pad");
  add("matmul", matMul);
  add("avg_pool2d", averagePool, "acc_type kernel stride pad");
  add("max_pool2d", maxPool, "kernel stride pad nan_mode");
  add("rescale", rescale, "scale32 rounding_mode per_channel input_unsigned output_unsigned");
  add("table", table);
  add(
      "clamp",
      [](const Call &call) {
        return like(call, "Clip",
                    {call.at(0), call.attribute("min_val"), call.attribute("max_val")});
      },
      "min_val max_val nan_mode");
  add("add", same("Add"));
  add("sub", same("Sub"));
  add("abs", same("Abs"));
  add("minimum", same("Min"), "nan_mode");
  add("maximum", same("Max"), "nan_mode");
  add("mul", multiply);
  add("negate", negate);
  add("arithmetic_right_shift", shiftRight, "round");
  add("cast", [](const Call &call) { return withinType(call, call.at(0)); });
  add("identity", same("Identity"));
  add("reshape", same("Reshape"));
  add("transpose", same("Transpose", "perms", "perm"), "perms");
  add("concat", same("Concat", "axis", "axis"), "axis");
  add("pad", pad);
  add("slice", slice);
  add("reduce_sum", reduceSum, "axis");
  add("reduce_max", same("ReduceMax", "axis", "axes"), "axis nan_mode");
  add("reduce_min", same("ReduceMin", "axis", "axes"), "axis nan_mode");
  add(
      "argmax",
      [](const Call &call) {
        return like(call, "ArgMax", call.in, {{"axis", call.integers("axis")}, {"keepdims", {0}}});
      },
      "axis nan_mode");
  return rules;
}

} // namespace

Result<Network> readTosa(const onnx::Model &model, onnx::ReadOptions options) {
  static const Rules kRules = makeRules();
  options.rules = &kRules;
  options.channelsLast = true;
  return readNetwork(model, options);
}

} // namespace waiops::importer
