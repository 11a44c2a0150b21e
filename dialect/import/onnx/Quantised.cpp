// Quantised operators. Each means its real one between DequantizeLinear and QuantizeLinear.
#include "dialect/import/onnx/Call.h"

#include <cmath>

namespace waiops::importer::onnx {
namespace {

/// A scale and a zero point, shaped to broadcast against their tensor.
struct Parameters {
  Constant scale, zero;

  /// Either operand may be absent, or given as SIZE_MAX.
  Parameters(const Call &call, size_t scaleOperand, size_t zeroOperand, int64_t axis, int64_t rank)
      : scale(call.has(scaleOperand) ? call.constant(scaleOperand) : Constant{{}, {1}}),
        zero(call.has(zeroOperand) ? call.constant(zeroOperand) : Constant{{}, {0}, Type::Uint8}) {
    require(call.integer("block_size", 0) == 0, "blocks of scales are not supported");
    require(!scale.data.empty() && !zero.data.empty(), "a scale or a zero point is empty");
    for (double step : scale.data)
      require(step > 0 && std::isfinite(step), "a scale is not a positive number");
    require(rangeOf(zero.type).has_value(), "its zero point must be an integer");
    for (double point : zero.data)
      require(std::abs(point) <= 0x1p32, "a zero point passes 32 bits");
    scale = alongAxis(scale, axis, rank);
    zero = alongAxis(zero, axis, rank);
  }

  /// `x`, made plain if the lists need that, which must then lie along its channels.
  View operand(Assembler &net, const View &x) const {
    if (scale.rank() == 0 && zero.rank() == 0)
      return x;
    View plain = net.plain(x);
    for (const Constant *list : {&scale, &zero})
      requireShape(list->rank() == 0 || (plain.axes->end()[-list->rank()] == 'C' &&
                                         list->dims[0] == net.shapeOf(plain.layer).channels),
                   "its scales must lie along the channels");
    return plain;
  }
};

Value dequantised(Assembler &net, const Value &x, const Parameters &given) {
  requireShape(rangeOf(x.type()).has_value(), "its operand must hold integers");
  if (x.constant) {
    Constant centred = foldBinary(*x.constant, given.zero, std::minus());
    centred.type = Type::Float;
    Constant result = foldBinary(centred, given.scale, std::multiplies());
    result.steps = given.scale.broadcast(result.dims).data;
    return result;
  }
  View y = given.operand(net, x.view);
  Constant offset = foldBinary(given.scale, given.zero, [](double s, double z) { return -z * s; });
  y.layer = net.affine(y.layer, given.scale.data, offset.data);
  y.type = Type::Float;
  net.network.quantised = true;
  return y;
}

Value quantised(Assembler &net, const Value &x, const Parameters &given) {
  Interval range = *rangeOf(given.zero.type);
  auto lo = double(range.lo), hi = double(range.hi);
  require(hi - lo <= 65535, "it must quantise to at most 16 bits");
  if (x.constant) {
    Constant steps = foldBinary(*x.constant, given.scale,
                                [](double a, double s) { return std::nearbyint(float(a / s)); });
    Constant result = foldBinary(steps, given.zero,
                                 [=](double q, double z) { return std::clamp(q + z, lo, hi); });
    result.type = given.zero.type;
    return result;
  }
  View y = given.operand(net, x.view);
  y.layer = net.add({Kind::Round, {y.layer}, {}, given.scale.data, given.zero.data, lo, hi});
  y.type = given.zero.type;
  net.network.quantised = true;
  return y;
}

/// An operand that is followed by its scale and its zero point.
Value dequantisedAt(const Call &call, size_t operand, int64_t axis = 1) {
  const Value &x = call.at(operand);
  return dequantised(call.net, x, {call, operand + 1, operand + 2, axis, x.rank()});
}

Values quantisedBy(const Call &call, const Value &y, size_t scaleOperand, Type unlessGiven) {
  Parameters given(call, scaleOperand, scaleOperand + 1, call.integer("axis", 1), y.rank());
  if (!call.has(scaleOperand + 1))
    given.zero.type = unlessGiven;
  require(rangeOf(given.zero.type).has_value(), "it must quantise to integers");
  return {quantised(call.net, y, given)};
}

/// Its steps are those of the sum: the first operand's scale times the weights'.
Value biasAt(const Call &call, size_t operand) {
  if (!call.has(operand))
    return {};
  Constant steps = foldBinary(call.constant(1), call.constant(4), std::multiplies());
  return foldBinary(steps, call.constant(operand), std::multiplies());
}

/// The real operator on `count` quantised operands, which the result's parameters follow.
Rule wrapped(const Rule &real, size_t count, const std::string &attributes = "") {
  return {[=](const Call &call) {
            require(call.integer("channels_last", 0) == 0, "channels_last is not supported");
            Values operands;
            for (size_t index = 0; index < count; ++index)
              operands.push_back(dequantisedAt(call, 3 * index, -1));
            Call inner = call.with(operands);
            inner.opset = call.integer("opset", call.opset);
            return quantisedBy(call, real.apply(inner)[0], 3 * count, call.at(0).type());
          },
          real.attributes + " " + attributes};
}

/// Of (x, w, x's zero point, w's zero point); `axis` is that of w's outputs.
Rule integerProduct(const Rule &real, int64_t axis) {
  return {[=](const Call &call) {
            Parameters first(call, SIZE_MAX, 2, 0, call.at(0).rank());
            first.zero = {{}, {first.zero.scalar()}};
            Value x = dequantised(call.net, call.at(0), first);
            Value w =
                dequantised(call.net, call.at(1), {call, SIZE_MAX, 3, axis, call.at(1).rank()});
            Values sums = real.apply(call.with({x, w}));
            sums[0].view.type = Type::Int32;
            return sums;
          },
          real.attributes};
}

} // namespace

void addQuantisedRules(Rules &rules) {
  const Rule conv = rules["Conv"], gemm = rules["Gemm"], concat = rules["Concat"];
  rules["QuantizeLinear"] = {[](const Call &call) {
                               int64_t type = call.integer("output_dtype", 0);
                               return quantisedBy(call, call.at(0), 1,
                                                  type ? Type(type) : Type::Uint8);
                             },
                             "axis block_size output_dtype precision saturate"};
  rules["DequantizeLinear"] = {
      [](const Call &call) { return Values{dequantisedAt(call, 0, call.integer("axis", 1))}; },
      "axis block_size output_dtype"};
  rules["ConvInteger"] = integerProduct(conv, 0);
  rules["MatMulInteger"] = integerProduct(rules["MatMul"], -1);
  rules["QLinearMatMul"] = {[multiply = wrapped(rules["MatMul"], 2)](const Call &call) {
    require(call.constant(1).data.size() == 1, "its first operand must have one scale");
    return multiply.apply(call);
  }};
  rules["QLinearConv"] = {
      [=](const Call &call) {
        Values operands{dequantisedAt(call, 0), dequantisedAt(call, 3, 0), biasAt(call, 8)};
        return quantisedBy(call, conv.apply(call.with(operands))[0], 6, Type::Uint8);
      },
      conv.attributes};

  // What ONNX Runtime's quantiser writes besides.
  const std::string vendor = "com.microsoft.";
  for (const char *name : {"QuantizeLinear", "DequantizeLinear"})
    rules[vendor + name] = rules[name];
  for (const char *name : {"Add", "Mul"})
    rules[vendor + "QLinear" + name] = wrapped(rules[name], 2);
  for (const char *name : {"AveragePool", "GlobalAveragePool", "LeakyRelu", "Sigmoid", "Softmax"})
    rules[vendor + "QLinear" + name] = wrapped(rules[name], 1, "channels_last opset");
  rules[vendor + "QLinearConcat"] = {
      [=](const Call &call) {
        Values operands;
        for (size_t operand = 2; operand < call.in.size(); operand += 3)
          operands.push_back(dequantisedAt(call, operand));
        return quantisedBy(call, concat.apply(call.with(operands))[0], 0, Type::Uint8);
      },
      concat.attributes};
  rules[vendor + "QGemm"] = {
      [=](const Call &call) {
        Value bias = biasAt(call, 6);
        if (bias.present())
          bias = combine(call.net, Kind::Mul, bias, scalar(call.number("alpha", 1)));
        Value weights = dequantisedAt(call, 3, call.integer("transB", 0) ? 0 : 1);
        Values y = gemm.apply(call.with({dequantisedAt(call, 0), weights, bias}));
        return call.has(7) ? quantisedBy(call, y[0], 7, Type::Uint8) : y;
      },
      "alpha transA transB"};
}

} // namespace waiops::importer::onnx
