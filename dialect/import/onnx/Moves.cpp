// Operators that only move elements, of constants and of activations alike.
#include "dialect/import/onnx/Call.h"

#include <numeric>

namespace waiops::importer::onnx {
namespace {

Values reshapedTo(const Value &x, const Dims &dims) {
  return {x.constant ? Value(x.constant->reshaped(dims)) : x.view.reshaped(dims)};
}

Values reshape(const Call &call) {
  Dims own = call.at(0).dims(), dims = call.folded(1).integers();
  for (size_t axis = 0; axis < std::min(dims.size(), own.size()); ++axis)
    if (dims[axis] == 0 && call.integer("allowzero", 0) == 0)
      dims[axis] = own[axis];
  if (auto rest = std::ranges::find(dims, -1); rest != dims.end()) {
    *rest = 1;
    *rest = elementsOf(own) / std::max<int64_t>(1, elementsOf(dims));
  }
  return reshapedTo(call.at(0), dims);
}

Values flatten(const Call &call) {
  Dims dims = call.at(0).dims();
  int64_t axis = call.integer("axis", 1), rank = std::ssize(dims);
  auto middle = dims.begin() + (axis == rank ? rank : axisWithin(axis, rank));
  return reshapedTo(call.at(0),
                    {elementsOf({dims.begin(), middle}), elementsOf({middle, dims.end()})});
}

Values squeeze(const Call &call) {
  Dims dims = call.at(0).dims(), axes = call.integers("axes", 1);
  for (int64_t axis : axes)
    dims[axisWithin(axis, std::ssize(dims))] = -1;
  std::erase(dims, axes.empty() ? 1 : -1);
  return reshapedTo(call.at(0), dims);
}

Values unsqueeze(const Call &call) {
  Dims dims = call.at(0).dims(), axes = call.integers("axes", 1);
  requireRoom(std::ssize(axes) <= kMostRank, "it adds more than ", kMostRank, " dimensions");
  for (int64_t &axis : axes)
    axis = axisWithin(axis, std::ssize(dims) + std::ssize(axes));
  std::ranges::sort(axes);
  require(std::ranges::adjacent_find(axes) == axes.end(), "an axis is repeated");
  for (int64_t axis : axes)
    dims.insert(dims.begin() + axis, 1);
  return reshapedTo(call.at(0), dims);
}

Values transpose(const Call &call) {
  const Value &x = call.at(0);
  Dims reversed(x.rank());
  std::iota(reversed.rbegin(), reversed.rend(), 0);
  Dims order = call.integers("perm", reversed);
  requireShape(std::ranges::is_permutation(order, reversed), "perm does not suit its operand");
  return {x.constant ? Value(x.constant->transposed(order)) : x.view.transposed(order)};
}

Values depthToSpace(const Call &call) {
  View x = call.net.arranged(call.activation(0), "NCHW");
  Dims d = x.dims();
  int64_t f = call.integer("blocksize", 0);
  require(ops::kFactorRange.contains(f), "blocksize must be from 1 to ", ops::kFactorRange.hi);
  if (call.node.op == "SpaceToDepth") {
    requireShape(d[1] * f * f <= ops::kMaxChannels, "its result has more than ", ops::kMaxChannels,
                 " channels");
    Dims channels = offsetsAlong({{'C', f * f, 1}, {'C', d[1], f * f}}, 'C');
    int layer = call.net.add({.kind = Kind::Unshuffle, .in = {x.layer}, .factor = f});
    return {call.net.viewOf(call.net.take(layer, channels), "NCHW", x.type)};
  }
  int64_t depth = d[1] / (f * f);
  requireShape(depth * f * f == d[1], "blocksize does not suit its channels");
  std::string mode = call.text("mode", "DCR");
  require(mode == "DCR" || mode == "CRD", "mode ", mode, " is not supported");
  if (mode == "DCR")
    x.layer = call.net.take(x.layer, offsetsAlong({{'C', depth, 1}, {'C', f * f, depth}}, 'C'));
  int layer = call.net.add({.kind = Kind::Shuffle, .in = {x.layer}, .factor = f});
  return {call.net.viewOf(layer, "NCHW", x.type)};
}

/// `count` elements along an axis, `step` apart.
struct Run {
  int64_t first, count, step = 1;
  bool followsSides = false; ///< Whether it keeps its distance from both ends at any side.
};

Value sliced(Assembler &net, const Value &operand, int64_t axis, Run run) {
  int64_t size = operand.dims()[axis];
  if (!operand.constant && operand.view.spansSides(axis) && !run.followsSides &&
      !net.network.declaresSides)
    net.pin();
  if (run.count == size && run.step == 1)
    return operand;
  if (operand.constant) {
    Dims dims = operand.dims(), strides = stridesOf(dims);
    int64_t first = run.first * strides[axis];
    dims[axis] = run.count;
    strides[axis] *= run.count > 1 ? run.step : 0;
    return operand.constant->strided(dims, strides, first);
  }
  View x = net.plain(operand.view);
  char letter = (*x.axes)[axis];
  if ((letter != 'H' && letter != 'W') || run.step < 0 || run.step > kLargestStride ||
      run.count == 0) {
    Budget::list(run.count);
    Dims indices;
    for (int64_t index = 0; index < run.count; ++index)
      indices.push_back(run.first + index * run.step);
    return picked(net, x, axis, indices);
  }
  if (!run.followsSides)
    net.pin();
  Window margins, strides;
  margins.pad[letter == 'W'] = run.first;
  margins.pad[2 + (letter == 'W')] =
      run.step > 1 && run.followsSides ? 0 : size - 1 - (run.first + (run.count - 1) * run.step);
  strides.stride[letter == 'W'] = run.step;
  if (margins.pad != Window().pad)
    x.layer = net.add({.kind = Kind::Trim, .in = {x.layer}, .window = margins});
  return net.viewOf(run.step > 1 ? filterChannels(net, x.layer, strides) : x.layer, *x.axes,
                    x.type);
}

Values slice(const Call &call) {
  Value x = call.at(0);
  Dims starts = call.integers("starts", 1), ends = call.integers("ends", 2);
  Dims axes = call.integers("axes", 3), steps = call.integers("steps", 4);
  if (axes.empty())
    for (size_t axis = 0; axis < starts.size(); ++axis)
      axes.push_back(int64_t(axis));
  steps.resize(starts.size(), 1);
  require(ends.size() == starts.size() && axes.size() == starts.size(),
          "its lists differ in length");
  requireShape(std::ssize(starts) <= x.rank(), "it has more starts than dimensions");
  for (size_t index = 0; index < starts.size(); ++index) {
    int64_t axis = axisWithin(axes[index], x.rank()), size = x.dims()[axis], step = steps[index];
    require(step != 0, "a step is 0");
    auto place = [&](int64_t given, int64_t least) {
      return std::max(least, std::min(given < 0 ? given + size : given, size - (step < 0)));
    };
    int64_t first = place(starts[index], 0), end = place(ends[index], step < 0 ? -1 : 0);
    int64_t count = size == 0 ? 0 : (end - first + step - (step < 0 ? -1 : 1)) / step;
    // A model that was exported at one size has its sides written where "the end" was meant.
    bool open = ends[index] >= (call.net.network.declaresSides ? size : INT32_MAX);
    bool follows = starts[index] >= 0 && (open || (ends[index] < 0 && step == 1));
    x = sliced(call.net, x, axis, {first, std::max<int64_t>(count, 0), step, follows});
  }
  return {x};
}

Values split(const Call &call) {
  const Value &x = call.at(0);
  int64_t axis = axisWithin(call.integer("axis", 0), x.rank()), size = x.dims()[axis];
  Dims lengths = call.integers("split", 1);
  if (int64_t parts = std::ssize(call.node.out); lengths.empty()) {
    lengths.assign(parts, (size + parts - 1) / parts);
    lengths.back() = size - lengths[0] * (parts - 1);
  }
  require(lengths.size() == call.node.out.size(), "it must have a result for each part");
  Values results;
  int64_t first = 0;
  for (int64_t length : lengths) {
    requireShape(length >= 0 && length <= size - first, "its parts do not add up");
    results.push_back(sliced(call.net, x, axis, {first, length}));
    first += length;
  }
  return results;
}

Values gather(const Call &call) {
  const Value &x = call.at(0);
  int64_t axis = axisWithin(call.integer("axis", 0), x.rank());
  Dims indices = call.constant(1).integers(), dims = x.dims();
  for (int64_t &index : indices)
    index = axisWithin(index, dims[axis]);
  const Dims &inner = call.constant(1).dims;
  dims.insert(dims.erase(dims.begin() + axis), inner.begin(), inner.end());
  return reshapedTo(picked(call.net, x, axis, indices), dims);
}

Values tile(const Call &call) {
  Value x = call.at(0);
  Dims repeats = call.constant(1).integers();
  requireShape(std::ssize(repeats) == x.rank(), "it must have a count for each axis");
  for (int64_t axis = 0; axis < x.rank(); ++axis) {
    int64_t size = x.dims()[axis];
    require(repeats[axis] >= 1, "it repeats an axis ", repeats[axis], " times");
    if (repeats[axis] == 1)
      continue;
    Budget::list(int64_t(std::min(double(repeats[axis]) * double(size), 0x1p60)));
    Dims indices;
    for (int64_t index = 0; index < repeats[axis] * size; ++index)
      indices.push_back(index % size);
    x = picked(call.net, x, axis, indices);
  }
  return {x};
}

/// Each part is padded to the whole, and they are added.
int joinSides(Assembler &net, const std::vector<int> &parts, bool across) {
  net.pin();
  auto length = [&](int part) {
    return across ? net.shapeOf(part).width : net.shapeOf(part).height;
  };
  Window margins;
  for (int part : parts)
    margins.pad[2 + across] += length(part);
  int whole = -1;
  for (int part : parts) {
    margins.pad[2 + across] -= length(part);
    int padded = net.add({.kind = Kind::Pad, .in = {part}, .window = margins});
    whole = whole < 0 ? padded : net.add({Kind::Add, {whole, padded}});
    margins.pad[across] += length(part);
  }
  return whole;
}

Values concat(const Call &call) {
  int64_t axis = axisWithin(call.integer("axis", 1), call.at(0).rank());
  auto first = std::ranges::find_if(call.in, [](const Value &x) { return x.view.layer >= 0; });
  if (first == call.in.end()) {
    std::vector<const Constant *> parts;
    for (size_t operand = 0; operand < call.in.size(); ++operand)
      parts.push_back(&call.folded(operand));
    return {concatenate(parts, axis)};
  }
  Assembler &net = call.net;
  std::string axes = *net.plain(first->view).axes;
  requireShape(axis < std::ssize(axes) && axes[axis] != 'N' && axes[axis] != '1',
               "it must join channels, rows or columns");
  Layer layer{Kind::Concat};
  for (const Value &x : call.in) {
    requireShape(x.present() && x.rank() == std::ssize(axes), "its operands differ in rank");
    layer.in.push_back(x.constant ? constantLayer(net, *x.constant, axes)
                                  : net.arranged(x.view, axes).layer);
  }
  int joined = axes[axis] == 'C' ? net.add(layer) : joinSides(net, layer.in, axes[axis] == 'W');
  return {net.viewOf(joined, axes, first->type())};
}

/// The new channels are copies of the first, times 0.
int padChannels(Assembler &net, int layer, int64_t before, int64_t after) {
  Dims indices;
  Reals kept;
  int64_t channels = net.shapeOf(layer).channels;
  Budget::list(std::max<int64_t>(0, before + channels + after));
  for (int64_t channel = -before; channel < channels + after; ++channel) {
    kept.push_back(channel >= 0 && channel < channels);
    indices.push_back(kept.back() != 0 ? channel : 0);
  }
  return net.affine(net.take(layer, indices), kept);
}

Values pad(const Call &call) {
  Assembler &net = call.net;
  std::string mode = call.text("mode", "constant");
  require(mode == "constant" || mode == "edge" || mode == "reflect", "mode ", mode,
          " is not supported");
  View x = net.plain(call.activation(0));
  Dims pads = call.integers("pads", 1), axes = call.integers("axes", 3);
  size_t count = axes.empty() ? x.rank() : axes.size();
  requireShape(pads.size() == 2 * count, "it must have two pads for each axis");
  double fill = call.has(2) ? call.constant(2).scalar() : call.number("value", 0);
  bool filled = mode == "constant" && fill != 0;
  int layer = filled ? net.affine(x.layer, {1}, {-fill}) : x.layer;
  Window added, cut;
  for (size_t index = 0; index < count; ++index) {
    char letter = (*x.axes)[axes.empty() ? index : axisWithin(axes[index], x.rank())];
    int64_t ends[] = {pads[index], pads[index + count]};
    requireRoom(std::max(std::abs(ends[0]), std::abs(ends[1])) <= kLargestPad, "a pad passes ",
                kLargestPad);
    if (letter == 'H' || letter == 'W') {
      for (int end : {0, 1})
        (ends[end] < 0 ? cut : added).pad[2 * end + (letter == 'W')] = std::abs(ends[end]);
    } else if (ends[0] != 0 || ends[1] != 0) {
      requireShape(letter == 'C' && mode == "constant", "it can pad sides, or fill channels");
      layer = padChannels(net, layer, ends[0], ends[1]);
    }
  }
  if (cut.pad != Window().pad)
    layer = net.add({.kind = Kind::Trim, .in = {layer}, .window = cut});
  if (added.pad != Window().pad)
    layer = net.add({.kind = Kind::Pad, .in = {layer}, .window = added, .mode = mode});
  return {net.viewOf(filled ? net.affine(layer, {1}, {fill}) : layer, *x.axes, x.type)};
}

Values expand(const Call &call) {
  Dims dims = broadcastDims(call.at(0).dims(), call.folded(1).integers());
  if (call.at(0).constant) {
    Constant result = call.folded(0).broadcast(dims);
    if (call.folded(1).isSized())
      result.sized.assign(result.data.size(), 1);
    return {result};
  }
  Assembler &net = call.net;
  if (elementsOf(dims) == elementsOf(call.at(0).dims()))
    return reshapedTo(call.at(0), dims);
  View x = net.plain(call.activation(0));
  requireShape(x.rank() == std::ssize(dims), "it must keep its operand's rank");
  auto size = [&](char axis) {
    return x.axes->find(axis) == std::string::npos ? 1 : dims[x.axes->find(axis)];
  };
  Shape own = net.shapeOf(x.layer), wanted{size('C'), size('H'), size('W')};
  requireShape(wanted.elements() * net.network.batch == elementsOf(dims),
               "it repeats along the batch");
  // The sides are those of some other tensor, as in `expand_as`, and follow it at any size.
  if (!call.folded(1).isSized() && !net.network.declaresSides)
    net.pin();
  int like = net.measuredAt(wanted.height, wanted.width);
  like = like < 0 ? net.firstAt(wanted.height, wanted.width) : like;
  require(like >= 0, "it repeats an activation to sides that no other has");
  requireShape(wanted.channels <= ops::kMaxChannels, "its result has more than ", ops::kMaxChannels,
               " channels");
  int layer = own.channels == wanted.channels ? x.layer : net.take(x.layer, Dims(wanted.channels));
  return {net.viewOf(atSidesOf(net, layer, like), *x.axes, x.type)};
}

Values dropout(const Call &call) {
  require(!call.has(2) || call.constant(2).scalar() == 0, "it is in training mode");
  return {call.at(0)};
}

} // namespace

Value picked(Assembler &net, const Value &operand, int64_t axis, const Dims &indices) {
  if (isIdentity(indices, operand.dims()[axis]))
    return operand;
  if (operand.constant)
    return operand.constant->taken(axis, indices);
  View x = net.plain(operand.view);
  char letter = (*x.axes)[axis];
  requireShape(!indices.empty(), "its result is empty");
  if (letter == 'C')
    return net.viewOf(net.take(x.layer, indices), *x.axes, x.type);
  requireShape(letter == 'H' || letter == 'W', "it works along the batch");
  net.pin();
  int layer =
      net.add({.kind = Kind::Pick, .in = {x.layer}, .indices = indices, .axis = letter == 'W'});
  return net.viewOf(layer, *x.axes, x.type);
}

void addMoveRules(Rules &rules) {
  rules["Identity"] = {[](const Call &call) { return Values{call.at(0)}; }};
  rules["Dropout"] = {dropout, "ratio seed is_test"};
  rules["Reshape"] = {reshape, "allowzero"};
  rules["Flatten"] = {flatten, "axis"};
  rules["Squeeze"] = {squeeze, "axes"};
  rules["Unsqueeze"] = {unsqueeze, "axes"};
  rules["Transpose"] = {transpose, "perm"};
  rules["DepthToSpace"] = rules["SpaceToDepth"] = {depthToSpace, "blocksize mode"};
  rules["Slice"] = {slice, "starts ends axes"};
  rules["Split"] = {split, "axis split num_outputs"};
  rules["Gather"] = {gather, "axis"};
  rules["Tile"] = {tile};
  rules["Concat"] = {concat, "axis"};
  rules["Pad"] = {pad, "mode pads value"};
  rules["Expand"] = {expand};
}

} // namespace waiops::importer::onnx
