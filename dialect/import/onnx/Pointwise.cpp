// Operators that work element by element.
#include "dialect/import/emit/GraphBuilder.h"
#include "dialect/import/onnx/Call.h"

#include <cmath>

namespace waiops::importer::onnx {
namespace {

using Function = std::function<double(double)>;

Value foldUnary(const Value &x, const Function &function) {
  return foldBinary(*x.constant, *scalar(0).constant,
                    [&](double value, double) { return function(value); });
}

/// Constants are folded in doubles. Where one is cut to a whole number, the model's own precision
/// decides: in floats, 10 times 0.7 is 7, and not just under.
double asStored(double value, Type type) { return type == Type::Float ? float(value) : value; }

/// Any layer of one operand that does the same to every element.
Value unary(Assembler &net, const Value &x, Layer layer) {
  layer.in = {x.view.layer};
  return x.view.of(net.add(std::move(layer)));
}

Value clip(Assembler &net, const Value &x, double lo, double hi) {
  require(!std::isnan(lo) && !std::isnan(hi), "a limit is not a number");
  // Exporters spell "no limit" as the greatest float.
  lo = lo < -0x1p100 ? -kInfinity : std::min(lo, hi);
  hi = hi > 0x1p100 ? kInfinity : hi;
  if (x.constant)
    return foldUnary(x, [=](double value) { return std::clamp(value, lo, hi); });
  return unary(net, x, {.kind = Kind::Clip, .lo = lo, .hi = hi});
}

/// With the same axes at a higher rank.
View raised(Assembler &net, const View &x, int64_t rank) {
  View plain = net.plain(x);
  return net.viewOf(plain.layer, std::string(rank - x.rank(), '1') + *plain.axes, x.type);
}

int broadcastTo(Assembler &net, int layer, int other) {
  Shape own = net.shapeOf(layer), wanted = net.shapeOf(other);
  if (own.channels < wanted.channels)
    layer = net.take(layer, Dims(wanted.channels));
  bool spread = own.height >= wanted.height && own.width >= wanted.width;
  return spread ? layer : atSidesOf(net, layer, other);
}

View combineLayers(Assembler &net, Kind kind, int a, int b, const View &like) {
  int first = broadcastTo(net, a, b), second = broadcastTo(net, b, a);
  return net.viewOf(net.add({kind, {first, second}}), *like.axes, like.type);
}

Value combineActivations(Assembler &net, Kind kind, const View &a, const View &b) {
  if (a.digits == b.digits && net.shapeOf(a.layer) == net.shapeOf(b.layer))
    return a.of(net.add({kind, {a.layer, b.layer}}));
  Dims dims = broadcastDims(a.dims(), b.dims());
  bool firstLeads = elementsOf(a.dims()) >= elementsOf(b.dims());
  View leader = raised(net, firstLeads ? a : b, std::ssize(dims));
  const View &other = firstLeads ? b : a;
  int follower = net.arranged(other, leader.axes->substr(dims.size() - other.rank())).layer;
  return combineLayers(net, kind, firstLeads ? leader.layer : follower,
                       firstLeads ? follower : leader.layer, leader);
}

/// If it varies along the channels alone, its value for each.
std::optional<Reals> perChannel(const Assembler &net, const Constant &constant, const View &x) {
  Dims dims = constant.dims;
  dims.insert(dims.begin(), x.rank() - constant.rank(), 1);
  for (size_t axis = 0; axis < dims.size(); ++axis)
    if (dims[axis] != 1 && ((*x.axes)[axis] != 'C' || dims[axis] != net.shapeOf(x.layer).channels))
      return std::nullopt;
  return constant.data;
}

Value combineWithConstant(Assembler &net, Kind kind, View x, const Constant &constant) {
  if (constant.isSized())
    net.pin();
  Dims dims = broadcastDims(x.dims(), constant.dims);
  requireShape(elementsOf(constant.dims) > 0, "an operand is empty");
  std::optional<Reals> list;
  // Looking through it costs as much as forming it.
  if (Budget::form(elementsOf(constant.dims)) && !constant.isHollow() && dims == x.dims() &&
      allEqual(constant.data)) {
    list = Reals{constant.data[0]};
  } else {
    x = raised(net, x, std::ssize(dims));
    list = perChannel(net, constant, x);
  }
  if (list && kind == Kind::Add)
    return x.of(net.affine(x.layer, {1}, *list));
  if (list && kind == Kind::Mul)
    return x.of(net.affine(x.layer, *list));
  if (list && kind == Kind::Div)
    return x.of(net.divided(x.layer, *list));
  if (kind == Kind::Div)
    return combine(net, Kind::Mul, x, combine(net, Kind::Div, scalar(1), constant));
  if (list && list->size() == 1)
    return kind == Kind::Max ? clip(net, x, (*list)[0], kInfinity)
                             : clip(net, x, -kInfinity, (*list)[0]);
  return combineLayers(net, kind, x.layer, constantLayer(net, constant, *x.axes), x);
}

Value leaky(Assembler &net, const Value &x, const Constant &slope) {
  if (x.constant)
    return foldBinary(*x.constant, slope, [](double a, double b) { return a < 0 ? a * b : a; });
  if (slope.data.size() == 1)
    return unary(net, x, {.kind = Kind::Leaky, .scale = slope.data});
  requireShape(broadcastDims(x.dims(), slope.dims) == x.dims(), "its slope is too large");
  View plain = net.plain(x.view);
  std::optional<Reals> slopes = perChannel(net, slope, plain);
  requireShape(slopes.has_value(), "its slope must vary along the channels alone");
  return unary(net, plain, {.kind = Kind::Leaky, .scale = *slopes});
}

Value rounded(Assembler &net, const Value &x, bool down) {
  if (x.constant)
    return foldUnary(x, [=, type = x.type()](double a) {
      return down ? std::floor(asStored(a, type)) : std::nearbyint(asStored(a, type));
    });
  return unary(net, x, {.kind = Kind::Round, .lower = down});
}

Value sign(Assembler &net, const Value &x) {
  return x.constant ? foldUnary(x, [](double a) { return (a > 0) - (a < 0); })
                    : unary(net, x, {Kind::Sign});
}

/// x − `bias` where x is above `threshold`, and elsewhere 0.
Value above(Assembler &net, const Value &x, double threshold, double bias) {
  Value gate = clip(net, sign(net, subtract(net, x, scalar(threshold))), 0, kInfinity);
  return combine(net, Kind::Mul, subtract(net, x, scalar(bias)), gate);
}

Value shrink(const Call &call) {
  double threshold = call.number("lambd", 0.5), bias = call.number("bias", 0);
  require(threshold >= 0, "lambd is negative");
  Value upper = above(call.net, call.real(0), threshold, bias);
  return subtract(call.net, upper, above(call.net, negated(call.net, call.at(0)), threshold, bias));
}

/// Narrow integers would wrap, and integers' quotients would be cut.
const Value &arithmetic(const Call &call, size_t operand) {
  const Value &x = call.at(operand);
  requireShape(x.constant || isReal(x.type()), "arithmetic on integer activations, which can wrap,",
               " is not supported; cast them to a real type");
  return x;
}

Rule binary(const std::function<Value(Assembler &, const Value &, const Value &)> &apply) {
  return {[=](const Call &call) -> Values {
            Value b = arithmetic(call, 1);
            if (call.hasAttribute("axis")) { // before opset 7
              Dims dims = b.dims();
              int64_t rank = call.at(0).rank();
              dims.resize(std::max(b.rank(), rank - axisWithin(call.integer("axis", 0), rank)), 1);
              b = b.constant ? Value(b.constant->reshaped(dims)) : b.view.reshaped(dims);
            }
            return {apply(call.net, arithmetic(call, 0), b)};
          },
          "axis broadcast"};
}

Rule binary(Kind kind) {
  return binary(
      [=](Assembler &net, const Value &a, const Value &b) { return combine(net, kind, a, b); });
}

Rule variadic(Kind kind, bool mean = false) {
  return {[=](const Call &call) -> Values {
    Value result = kind == Kind::Add ? arithmetic(call, 0) : call.at(0);
    for (size_t operand = 1; operand < call.in.size(); ++operand)
      result = combine(call.net, kind, result, call.at(operand));
    return {mean ? combine(call.net, Kind::Div, result, scalar(double(call.in.size()))) : result};
  }};
}

Value power(Assembler &net, const Value &a, const Value &b) {
  if (a.constant && b.constant)
    return foldBinary(*a.constant, *b.constant, [](double x, double y) { return std::pow(x, y); });
  const Value &x = a.constant ? b : a, &fixed = a.constant ? a : b;
  requireShape(fixed.constant && broadcastDims(x.dims(), fixed.dims()) == x.dims(),
               "its base or its exponent must be a constant");
  if (fixed.constant->isSized())
    net.pin();
  double number = fixed.constant->scalar();
  if (a.constant)
    return applyFunction(net, x, [=](double y) { return std::pow(number, y); });
  if (number == 2)
    return combine(net, Kind::Mul, x, x);
  return applyFunction(net, x, [=](double y) { return std::pow(y, number); });
}

Values clipRule(const Call &call) {
  auto limit = [&](const char *name, size_t operand, double absent) {
    return call.has(operand) ? call.constant(operand).scalar() : call.number(name, absent);
  };
  return {clip(call.net, call.at(0), limit("min", 1, -kInfinity), limit("max", 2, kInfinity))};
}

bool isClippedTo(const Assembler &net, int index, Interval range) {
  constexpr int kFurthest = 8;
  for (int step = 0; step < kFurthest; ++step) {
    const Layer &layer = net.network.layers[index];
    if (layer.kind == Kind::Clip)
      return layer.lo >= double(range.lo) && layer.hi <= double(range.hi);
    bool rounds = layer.kind == Kind::Round && std::isinf(layer.lo);
    if (!rounds && !(layer.selects() && layer.in.size() == 1))
      break;
    index = layer.in[0];
  }
  return false;
}

Value truncated(Assembler &net, const Value &x, bool hasSign) {
  Value above = rounded(net, clip(net, x, 0, kInfinity), true);
  if (!hasSign)
    return above;
  return subtract(net, above, rounded(net, clip(net, negated(net, x), 0, kInfinity), true));
}

Values cast(const Call &call) {
  Type type = call.has(1) ? call.at(1).type() : Type(call.integer("to", 0));
  Value x = call.at(0);
  std::optional<Interval> from = rangeOf(x.type()), to = rangeOf(type);
  require(isReal(type) || to || type == Type::Bool, "it casts to type ", int(type));
  if (x.constant) {
    Constant result = x.constant->reshaped(x.dims());
    result.type = type;
    for (double &value : result.data) {
      value = type == Type::Bool ? value != 0 : to ? std::trunc(asStored(value, x.type())) : value;
      require(!to || (value >= double(to->lo) && value <= double(to->hi)), "a value would wrap");
    }
    return {result};
  }
  if (!from && to && type != Type::Bool && isClippedTo(call.net, x.view.layer, *to))
    x = truncated(call.net, x, to->lo < 0);
  else
    require(isReal(type) || (from && to && to->contains(*from)),
            "an activation can be cast to integers only if a Clip, or its type, holds it within "
            "theirs");
  x.view.type = type;
  return {x};
}

Values batchNorm(const Call &call) {
  require(call.integer("training_mode", 0) == 0, "it is in training mode");
  require(call.integer("spatial", 1) == 1, "it has statistics for each position");
  auto list = [&](size_t operand) {
    return alongAxis(call.constant(operand), 1, call.at(0).rank());
  };
  double epsilon = call.number("epsilon", 1e-5);
  Constant scale = foldBinary(list(1), list(4), [=](double gain, double variance) {
    return gain / std::sqrt(variance + epsilon);
  });
  Value offset = subtract(call.net, list(2), foldBinary(list(3), scale, std::multiplies()));
  return {combine(call.net, Kind::Add, combine(call.net, Kind::Mul, call.real(0), scale), offset)};
}

Rule single(const std::function<Value(const Call &)> &apply, const char *attributes = "") {
  return {[=](const Call &call) -> Values { return {apply(call)}; }, attributes};
}

} // namespace

Constant alongAxis(const Constant &list, int64_t axis, int64_t rank) {
  int64_t count = elementsOf(list.dims);
  if (count == 1)
    return list.reshaped({});
  Dims dims(rank - axisWithin(axis, rank), 1);
  dims[0] = count;
  return list.reshaped(dims);
}

int atSidesOf(Assembler &net, int layer, int other) {
  if (int64_t channels = net.shapeOf(layer).channels; net.shapeOf(other).channels != channels)
    other = net.take(other, Dims(channels));
  return net.add({Kind::Expand, {layer, other}});
}

int constantLayer(Assembler &net, const Constant &constant, const std::string &axes) {
  Dims dims = constant.dims, sizes(3, 1), strides(3);
  dims.insert(dims.begin(), axes.size() - dims.size(), 1);
  for (size_t axis = 0; axis < axes.size(); ++axis) {
    size_t place = std::string_view("HWC").find(axes[axis]);
    requireShape(dims[axis] == 1 || (place < 3 && dims[axis] > 1),
                 "a constant varies along the batch");
    if (dims[axis] > 1) {
      sizes[place] = dims[axis];
      strides[place] = stridesOf(dims)[axis];
    }
  }
  if (sizes[0] * sizes[1] > 1 || constant.isSized())
    net.pin();
  Constant elements = constant.strided(sizes, strides);
  // What was dequantised keeps its integers, so that it stays exact.
  double step = !elements.steps.empty() && allEqual(elements.steps) ? elements.steps[0] : 1;
  for (double &value : elements.data)
    value = step == 1 ? value : std::rint(value / step);
  Layer layer{.kind = Kind::Constant,
              .shape = {sizes[2], sizes[0], sizes[1]},
              .weights = {elements.data.begin(), elements.data.end()}};
  if (!isReal(constant.type)) // floats do not hold all integers
    layer.exact = [planar = elements.transposed({2, 0, 1})](GraphBuilder &graph, auto &) {
      return graph.add("constant", {}, {{"shape", planar.dims}, {"data", planar.integers()}});
    };
  int index = net.add(std::move(layer));
  return step == 1 ? index : net.affine(index, {step});
}

Value applyFunction(Assembler &net, const Value &x, const Function &function) {
  return x.constant ? foldUnary(x, function)
                    : unary(net, x, {.kind = Kind::Function, .function = function});
}

Value combine(Assembler &net, Kind kind, const Value &a, const Value &b) {
  if (a.constant && b.constant)
    return foldBinary(*a.constant, *b.constant, [=](double x, double y) {
      return kind == Kind::Add   ? x + y
             : kind == Kind::Mul ? x * y
             : kind == Kind::Div ? x / y
             : kind == Kind::Min ? std::min(x, y)
                                 : std::max(x, y);
    });
  if (!a.constant && !b.constant)
    return combineActivations(net, kind, a.view, b.view);
  if (kind == Kind::Binary) {
    int64_t rank = std::ssize(broadcastDims(a.dims(), b.dims()));
    View x = raised(net, a.constant ? b.view : a.view, rank);
    int fixed = constantLayer(net, a.constant ? *a.constant : *b.constant, *x.axes);
    return combineLayers(net, kind, a.constant ? fixed : x.layer, a.constant ? x.layer : fixed, x);
  }
  if (kind == Kind::Div && a.constant)
    return combine(net, Kind::Mul, a, applyFunction(net, b, [](double x) { return 1 / x; }));
  return a.constant ? combineWithConstant(net, kind, b.view, *a.constant)
                    : combineWithConstant(net, kind, a.view, *b.constant);
}

Value negated(Assembler &net, const Value &x) { return combine(net, Kind::Mul, x, scalar(-1)); }

Value subtract(Assembler &net, const Value &a, const Value &b) {
  return combine(net, Kind::Add, a, negated(net, b));
}

void addPointwiseRules(Rules &rules) {
  rules["Add"] = binary(Kind::Add);
  rules["Sub"] = binary(subtract);
  rules["Mul"] = binary(Kind::Mul);
  rules["Div"] = binary(Kind::Div);
  rules["Pow"] = binary(power);
  rules["Sum"] = variadic(Kind::Add);
  rules["Mean"] = variadic(Kind::Add, true);
  rules["Min"] = variadic(Kind::Min);
  rules["Max"] = variadic(Kind::Max);
  rules["Clip"] = {clipRule, "min max"};
  rules["Cast"] = rules["CastLike"] = {cast, "to saturate round_mode"};
  rules["BatchNormalization"] = {batchNorm, "epsilon momentum training_mode spatial is_test"};
  rules["Relu"] = single([](const Call &c) { return clip(c.net, c.at(0), 0, kInfinity); });
  rules["Neg"] = single([](const Call &c) { return negated(c.net, arithmetic(c, 0)); });
  rules["Abs"] = single([](const Call &c) { return leaky(c.net, arithmetic(c, 0), {{}, {-1}}); });
  rules["Sign"] = single([](const Call &c) { return sign(c.net, c.at(0)); });
  rules["Shrink"] = single(shrink, "bias lambd");
  rules["ThresholdedRelu"] = single(
      [](const Call &c) { return above(c.net, c.real(0), c.number("alpha", 1), 0); }, "alpha");
  rules["Round"] = single([](const Call &c) { return rounded(c.net, c.at(0), false); });
  rules["Floor"] = single([](const Call &c) { return rounded(c.net, c.at(0), true); });
  rules["Ceil"] = single(
      [](const Call &c) { return negated(c.net, rounded(c.net, negated(c.net, c.at(0)), true)); });
  rules["LeakyRelu"] =
      single([](const Call &c) { return leaky(c.net, c.real(0), {{}, {c.number("alpha", 0.01)}}); },
             "alpha");
  rules["PRelu"] = single([](const Call &c) {
    return leaky(c.net, c.real(0),
                 c.opset < 7 ? alongAxis(c.constant(1), 1, c.at(0).rank()) : c.constant(1));
  });
}

} // namespace waiops::importer::onnx
