// Reductions, and the normalisations that are built from them.
#include "dialect/import/onnx/Call.h"

#include <cmath>
#include <numeric>

namespace waiops::importer::onnx {
namespace {

enum class Fold { Sum, Mean, Max, Product };

Dims countingFrom(int64_t first, int64_t end) {
  Dims numbers(std::max<int64_t>(0, end - first));
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

Value reduceConstant(Assembler &net, Value x, const Dims &axes, Fold fold) {
  Kind kind = fold == Fold::Max ? Kind::Max : fold == Fold::Product ? Kind::Mul : Kind::Add;
  for (int64_t given : axes) {
    int64_t axis = axisWithin(given, x.rank()), size = x.dims()[axis];
    require(size > 0, "its operand is empty");
    // By halves, so that a long axis takes few steps. What does not pair off waits in `odd`.
    Value all = x;
    std::vector<Value> odd;
    for (int64_t left = size; left > 1; left /= 2) {
      Budget::list(left + 256); // a step costs as much as a list of that length
      if (left % 2 == 1)
        odd.push_back(picked(net, all, axis, {left - 1}));
      all = combine(net, kind, picked(net, all, axis, countingFrom(0, left / 2)),
                    picked(net, all, axis, countingFrom(left / 2, left / 2 * 2)));
    }
    for (const Value &rest : odd)
      all = combine(net, kind, all, rest);
    x = fold == Fold::Mean ? combine(net, Kind::Div, all, scalar(double(size))) : all;
  }
  return x;
}

/// For each output, the sum of the channels that `reads` it, by their numbers.
int sumChannels(Assembler &net, int layer, int64_t outputs,
                const std::function<bool(int64_t, int64_t)> &reads) {
  Layer conv{.kind = Kind::Conv, .in = {layer}, .shape = {outputs}, .structural = true};
  int64_t inputs = net.shapeOf(layer).channels;
  if (Budget::form(outputs * inputs))
    for (int64_t index = 0; index < outputs * inputs; ++index)
      conv.weights.push_back(reads(index / inputs, index % inputs));
  return net.add(std::move(conv));
}

/// Keeps the dimensions, at size 1.
Value reduce(Assembler &net, const Value &operand, const Dims &axes, Fold fold) {
  if (operand.constant)
    return reduceConstant(net, operand, axes, fold);
  require(fold != Fold::Product, "its operand must be a constant");
  View x = net.plain(operand.view);
  std::string letters;
  for (int64_t axis : axes)
    letters += (*x.axes)[axisWithin(axis, x.rank())];
  auto over = [&](char axis) { return letters.find(axis) != std::string::npos; };
  auto lacks = [&](char axis) { return x.axes->find(axis) == std::string::npos; };
  requireShape(!over('N') || (net.network.batch == 1 && !net.batchVaries),
               "it reduces over the batch");
  Shape shape = net.shapeOf(x.layer);
  Window window{.kernel = {over('H') ? shape.height : 1, over('W') ? shape.width : 1}};
  int layer = x.layer;
  double owed = 1; // what a sum is, as a multiple of what has been formed
  if (window.taps() > 1 || (over('H') && over('W'))) {
    bool global = (over('H') || lacks('H')) && (over('W') || lacks('W'));
    if (!global || fold == Fold::Sum)
      net.pin();
    if (global) {
      layer = net.add({fold == Fold::Max ? Kind::GlobalMax : Kind::Mean, {layer}});
      owed = double(window.taps());
    } else {
      layer = fold == Fold::Max ? net.add({.kind = Kind::MaxPool, .in = {layer}, .window = window})
                                : filterChannels(net, layer, window);
    }
  }
  if (over('C'))
    layer = fold == Fold::Max ? net.add({Kind::ChannelMax, {layer}})
                              : sumChannels(net, layer, 1, [](int64_t, int64_t) { return true; });
  double count = double(window.taps() * (over('C') ? shape.channels : 1));
  if (fold != Fold::Max)
    layer = fold == Fold::Sum ? net.affine(layer, {owed}) : net.divided(layer, {count / owed});
  return net.viewOf(layer, *x.axes, x.type);
}

Value without(Assembler &net, const Value &x, const Dims &axes) {
  std::string kept = x.constant ? std::string(x.rank(), '1') : *x.view.axes;
  Dims dims = x.dims();
  for (int64_t axis : axes) {
    kept[axisWithin(axis, x.rank())] = '-';
    dims[axisWithin(axis, x.rank())] = -1;
  }
  std::erase(kept, '-');
  std::erase(dims, -1);
  return x.constant ? Value(x.constant->reshaped(dims)) : net.viewOf(x.view.layer, kept, x.type());
}

Value squared(Assembler &net, const Value &x) { return combine(net, Kind::Mul, x, x); }

using Reducer = std::function<Value(Assembler &, const Value &, const Dims &)>;

Rule reduction(const Reducer &reducer) {
  return {[=](const Call &call) -> Values {
            Dims axes = call.integers("axes", 1);
            require(!axes.empty() || call.integer("noop_with_empty_axes", 0) == 0,
                    "noop_with_empty_axes is not supported");
            requireShape(std::ssize(axes) <= call.at(0).rank(), "it has more axes than dimensions");
            if (axes.empty())
              axes = countingFrom(0, call.at(0).rank());
            Value y = reducer(call.net, call.at(0).constant ? call.at(0) : call.real(0), axes);
            return {call.integer("keepdims", 1) ? y : without(call.net, y, axes)};
          },
          "axes keepdims noop_with_empty_axes"};
}

Rule reduction(Fold fold) {
  return reduction(
      [=](Assembler &net, const Value &x, const Dims &axes) { return reduce(net, x, axes, fold); });
}

Rule globalPool(Fold fold) {
  return {[=](const Call &call) -> Values {
    View x = spatialOperand(call);
    return {reduce(call.net, x, countingFrom(2, x.rank()), fold)};
  }};
}

Values argMax(const Call &call) {
  require(call.integer("select_last_index", 0) == 0, "select_last_index is not supported");
  View x = call.net.plain(call.activation(0));
  int64_t axis = axisWithin(call.integer("axis", 0), x.rank());
  requireShape((*x.axes)[axis] == 'C', "it must work across the channels");
  View y = call.net.viewOf(call.net.add({Kind::ArgMax, {x.layer}}), *x.axes, Type::Int64);
  return {call.integer("keepdims", 1) ? Value(y) : without(call.net, y, {axis})};
}

Values softmax(const Call &call) {
  Assembler &net = call.net;
  View x = net.plain(call.real(0));
  int64_t axis = axisWithin(call.integer("axis", call.opset < 13 ? 1 : -1), x.rank());
  Dims axes = call.opset < 13 ? countingFrom(axis, x.rank()) : Dims{axis};
  // The limits change nothing, but bounds could not find them.
  Value below =
      combine(net, Kind::Min, subtract(net, x, reduce(net, x, axes, Fold::Max)), scalar(0));
  Value powers = applyFunction(net, below, [](double y) { return std::exp(y); });
  Value total = combine(net, Kind::Max, reduce(net, powers, axes, Fold::Sum), scalar(1));
  if (call.node.op == "LogSoftmax")
    return {subtract(net, below, applyFunction(net, total, [](double y) { return std::log(y); }))};
  return {combine(net, Kind::Min, combine(net, Kind::Div, powers, total), scalar(1))};
}

Value normalised(const Call &call, const View &x, const std::function<Value(const Value &)> &mean) {
  Assembler &net = call.net;
  Value centred = subtract(net, x, mean(x));
  Value variance =
      combine(net, Kind::Add, mean(squared(net, centred)), scalar(call.number("epsilon", 1e-5)));
  return combine(net, Kind::Div, centred,
                 applyFunction(net, variance, [](double y) { return std::sqrt(y); }));
}

/// The gains and the biases are for each channel, or for each group.
Value groupNormalised(const Call &call, const View &x, int64_t groups) {
  Assembler &net = call.net;
  int64_t channels = x.dims()[1];
  requireShape(groups >= 1 && channels % groups == 0, "its groups do not divide its channels");
  int64_t size = channels / groups;
  Value y = normalised(call, x, [&](const Value &of) -> Value {
    View means = reduce(net, of, countingFrom(2, x.rank()), Fold::Mean).view;
    if (size == 1)
      return means;
    int sums = sumChannels(net, means.layer, channels,
                           [=](int64_t a, int64_t b) { return a / size == b / size; });
    return means.of(net.divided(sums, {double(size)}));
  });
  auto list = [&](size_t operand) {
    const Constant &given = call.constant(operand);
    bool shared = std::ssize(given.data) == groups;
    return alongAxis(shared ? given.strided({groups, size}, {1, 0}) : given, 1, x.rank());
  };
  return combine(net, Kind::Add, combine(net, Kind::Mul, y, list(1)), list(2));
}

Values instanceNorm(const Call &call) {
  // PyTorch spells GroupNorm so: each group, with its rows and columns, is one row of a reshaping.
  const View &x = call.real(0);
  View planar = call.net.viewOf(x.layer, "NCHW", x.type);
  if (Dims dims = x.dims(); !x.axes && x.rank() == 3 && dims[0] == call.net.network.batch &&
                            x.reshaped(planar.dims()).digits == planar.digits)
    return {groupNormalised(call, planar, dims[1]).view.reshaped(dims)};
  return {groupNormalised(call, spatialOperand(call), x.dims()[1])};
}

Values groupNorm(const Call &call) {
  return {groupNormalised(call, spatialOperand(call), call.integer("num_groups", 0))};
}

Values layerNorm(const Call &call) {
  View x = call.net.plain(call.real(0));
  Dims axes = countingFrom(axisWithin(call.integer("axis", -1), x.rank()), x.rank());
  Value y =
      normalised(call, x, [&](const Value &of) { return reduce(call.net, of, axes, Fold::Mean); });
  y = combine(call.net, Kind::Mul, y, call.at(1));
  return {call.has(2) ? combine(call.net, Kind::Add, y, call.at(2)) : y};
}

Values localResponseNorm(const Call &call) {
  Assembler &net = call.net;
  View x = spatialOperand(call);
  int64_t size = call.integer("size", 0);
  require(size >= 1, "size must be at least 1");
  int sums = sumChannels(net, squared(net, x).view.layer, x.dims()[1], [=](int64_t a, int64_t b) {
    return b >= a - (size - 1) / 2 && b <= a + size / 2;
  });
  int base =
      net.affine(sums, {call.number("alpha", 1e-4) / double(size)}, {call.number("bias", 1)});
  auto power = [beta = call.number("beta", 0.75)](double y) { return std::pow(y, -beta); };
  return {combine(net, Kind::Mul, x, applyFunction(net, x.of(base), power))};
}

} // namespace

void addReductionRules(Rules &rules) {
  rules["ReduceSum"] = reduction(Fold::Sum);
  rules["ReduceMean"] = reduction(Fold::Mean);
  rules["ReduceProd"] = reduction(Fold::Product);
  rules["ReduceMax"] = reduction(Fold::Max);
  rules["ReduceMin"] = reduction([](Assembler &net, const Value &x, const Dims &axes) {
    return negated(net, reduce(net, negated(net, x), axes, Fold::Max));
  });
  rules["ReduceSumSquare"] = reduction([](Assembler &net, const Value &x, const Dims &axes) {
    return reduce(net, squared(net, x), axes, Fold::Sum);
  });
  rules["ReduceL2"] = reduction([](Assembler &net, const Value &x, const Dims &axes) {
    return applyFunction(net, reduce(net, squared(net, x), axes, Fold::Sum),
                         [](double y) { return std::sqrt(y); });
  });
  rules["GlobalAveragePool"] = globalPool(Fold::Mean);
  rules["GlobalMaxPool"] = globalPool(Fold::Max);
  rules["ArgMax"] = {argMax, "axis keepdims select_last_index"};
  rules["Softmax"] = rules["LogSoftmax"] = {softmax, "axis"};
  rules["InstanceNormalization"] = {instanceNorm, "epsilon"};
  rules["GroupNormalization"] = {groupNorm, "epsilon num_groups stash_type"};
  rules["LRN"] = {localResponseNorm, "alpha beta bias size"};
  rules["LayerNormalization"] = {layerNorm, "axis epsilon stash_type"};
}

} // namespace waiops::importer::onnx
