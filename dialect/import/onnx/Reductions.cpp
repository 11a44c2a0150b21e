// Reductions, and the normalisations that are built from them.
#include "dialect/import/onnx/Call.h"

#include <cmath>
#include <numeric>

namespace waiops::importer::onnx {
namespace {

enum class Fold { Sum, Mean, Max };

Dims axesFrom(int64_t first, int64_t rank) {
  Dims axes(std::max<int64_t>(0, rank - first));
  std::iota(axes.begin(), axes.end(), first);
  return axes;
}

/// Keeps the dimensions, at size 1.
View reduce(Assembler &net, const Value &operand, const Dims &axes, Fold fold) {
  View x = net.plain(operand.view);
  std::string letters;
  for (int64_t axis : axes)
    letters += (*x.axes)[axisWithin(axis, x.rank())];
  auto over = [&](char axis) { return letters.find(axis) != std::string::npos; };
  auto lacks = [&](char axis) { return x.axes->find(axis) == std::string::npos; };
  requireShape(!over('N') || net.batch == 1, "it reduces over the batch");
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
                              : net.add({.kind = Kind::Conv,
                                         .in = {layer},
                                         .shape = {1},
                                         .structural = true,
                                         .weights = std::vector<float>(shape.channels, 1)});
  double count = double(window.taps() * (over('C') ? shape.channels : 1));
  if (fold != Fold::Max)
    layer = net.affine(layer, {fold == Fold::Sum ? owed : owed / count});
  return net.viewOf(layer, *x.axes, x.type);
}

View without(Assembler &net, const View &x, const Dims &axes) {
  std::string kept = *x.axes;
  for (int64_t axis : axes)
    kept[axisWithin(axis, x.rank())] = '-';
  std::erase(kept, '-');
  return net.viewOf(x.layer, kept, x.type);
}

Value squared(Assembler &net, const Value &x) { return combine(net, Kind::Mul, x, x); }

using Reducer = std::function<Value(Assembler &, const Value &, const Dims &)>;

Rule reduction(const Reducer &reducer) {
  return {[=](const Call &call) -> Values {
            Dims axes = call.integers("axes", 1);
            require(!axes.empty() || call.integer("noop_with_empty_axes", 0) == 0,
                    "noop_with_empty_axes is not supported");
            if (axes.empty())
              axes = axesFrom(0, call.at(0).rank());
            View y = reducer(call.net, call.real(0), axes).view;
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
    return {reduce(call.net, x, axesFrom(2, x.rank()), fold)};
  }};
}

Values argMax(const Call &call) {
  require(call.integer("select_last_index", 0) == 0, "select_last_index is not supported");
  View x = call.net.plain(call.activation(0));
  int64_t axis = axisWithin(call.integer("axis", 0), x.rank());
  requireShape((*x.axes)[axis] == 'C', "it must work across the channels");
  View y = call.net.viewOf(call.net.add({Kind::ArgMax, {x.layer}}), *x.axes, Type::Int64);
  return {call.integer("keepdims", 1) ? y : without(call.net, y, {axis})};
}

Values softmax(const Call &call) {
  Assembler &net = call.net;
  View x = net.plain(call.real(0));
  int64_t axis = axisWithin(call.integer("axis", call.opset < 13 ? 1 : -1), x.rank());
  Dims axes = call.opset < 13 ? axesFrom(axis, x.rank()) : Dims{axis};
  // The limits change nothing, but bounds could not find them.
  Value below =
      combine(net, Kind::Min, subtract(net, x, reduce(net, x, axes, Fold::Max)), scalar(0));
  Value powers = applyFunction(net, below, [](double y) { return std::exp(y); });
  Value total = combine(net, Kind::Max, reduce(net, powers, axes, Fold::Sum), scalar(1));
  if (call.node.op == "LogSoftmax")
    return {subtract(net, below, applyFunction(net, total, [](double y) { return std::log(y); }))};
  return {combine(net, Kind::Min, combine(net, Kind::Div, powers, total), scalar(1))};
}

Value normalised(const Call &call, const View &x, int64_t firstAxis) {
  Assembler &net = call.net;
  Dims axes = axesFrom(firstAxis, x.rank());
  double epsilon = call.number("epsilon", 1e-5);
  Value centred = subtract(net, x, reduce(net, x, axes, Fold::Mean));
  Value variance = reduce(net, squared(net, centred), axes, Fold::Mean);
  Value deviation = applyFunction(net, combine(net, Kind::Add, variance, scalar(epsilon)),
                                  [](double y) { return std::sqrt(y); });
  return combine(net, Kind::Div, centred, deviation);
}

Values instanceNorm(const Call &call) {
  View x = spatialOperand(call);
  Value y = combine(call.net, Kind::Mul, normalised(call, x, 2),
                    alongAxis(call.constant(1), 1, x.rank()));
  return {combine(call.net, Kind::Add, y, alongAxis(call.constant(2), 1, x.rank()))};
}

Values layerNorm(const Call &call) {
  View x = call.net.plain(call.real(0));
  Value y = normalised(call, x, axisWithin(call.integer("axis", -1), x.rank()));
  y = combine(call.net, Kind::Mul, y, call.at(1));
  return {call.has(2) ? combine(call.net, Kind::Add, y, call.at(2)) : y};
}

} // namespace

void addReductionRules(Rules &rules) {
  rules["ReduceSum"] = reduction(Fold::Sum);
  rules["ReduceMean"] = reduction(Fold::Mean);
  rules["ReduceMax"] = reduction(Fold::Max);
  rules["ReduceMin"] = reduction([](Assembler &net, const Value &x, const Dims &axes) {
    return subtract(net, scalar(0), reduce(net, subtract(net, scalar(0), x), axes, Fold::Max));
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
  rules["LayerNormalization"] = {layerNorm, "axis epsilon stash_type"};
}

} // namespace waiops::importer::onnx
