#include "dialect/import/quantise/Operators.h"

namespace waiops::importer {
namespace {

template <class List> Integers listOf(const List &list) { return {list.begin(), list.end()}; }

/// From the network's order to that of `conv` or `conv_transpose`.
Integers inGraphOrder(const Layer &conv, const std::vector<float> &levels) {
  Integers weights(levels.size());
  int64_t inputs = conv.inputsPerGroup(), outputs = conv.outputsPerGroup();
  int64_t taps = conv.window.taps();
  const float *next = levels.data();
  int64_t *target = weights.data();
  for (int64_t output = 0; output < conv.shape.channels; ++output)
    for (int64_t tap = 0; tap < taps; ++tap)
      for (int64_t input = 0; input < inputs; ++input) {
        int64_t filter = conv.transposed
                             ? (output / outputs * inputs + input) * outputs + output % outputs
                             : output * inputs + input;
        target[filter * taps + tap] = int64_t(*next++);
      }
  return weights;
}

} // namespace

int emitConvolution(GraphBuilder &graph, const Layer &conv, int tensor,
                    const std::vector<float> &levels, const Integers &bias) {
  const Window &window = conv.window;
  std::vector<FieldValue> fields{{"channels", conv.shape.channels},
                                 {"groups", conv.groups},
                                 {"kernel", listOf(window.kernel)},
                                 {"stride", listOf(window.stride)},
                                 {"pad", listOf(window.pad)},
                                 {"dilation", listOf(window.dilation)},
                                 {"output_pad", listOf(window.outputPad)}};
  fields.emplace_back("weights", inGraphOrder(conv, levels));
  if (bias != Integers(conv.shape.channels))
    fields.emplace_back("bias", bias);
  return graph.add(conv.transposed ? "conv_transpose" : "conv", {tensor}, fields);
}

int emitMove(GraphBuilder &graph, const Network &network, const Layer &move, int tensor, int like) {
  auto emit = [&](std::string_view op, const std::vector<FieldValue> &fields) {
    return graph.add(op, {tensor}, fields);
  };
  FieldValue kernel("kernel", listOf(move.window.kernel)), pad("pad", listOf(move.window.pad));
  FieldValue stride("stride", listOf(move.window.stride));
  switch (move.kind) {
  case Kind::Expand:
    return graph.add("expand", {tensor, like});
  case Kind::Take:
    return emit("take", {{"indices", move.indices}});
  case Kind::Pad:
    return emit("pad", {pad, {"mode", move.mode.c_str()}});
  case Kind::PadSame:
    return emit("pad_same", {kernel,
                             stride,
                             {"lower", int64_t{move.lower}},
                             {"value", move.lo < 0 ? graph.bound(tensor).lo : 0}});
  case Kind::Pick:
    return graph.pick(tensor, network.layers[move.in[0]].shape, move.axis, move.indices);
  case Kind::Trim:
    return graph.trim(tensor, pad.values);
  case Kind::Shuffle:
    return emit("pixel_shuffle", {{"factor", move.factor}});
  case Kind::Unshuffle:
    return emit("pixel_unshuffle", {{"factor", move.factor}});
  case Kind::MaxPool:
    return emit("max_pool", {kernel, stride, pad});
  case Kind::GlobalMax:
    return emit("reduce", {{"kind", "max"}, {"over", "positions"}});
  case Kind::ChannelMax:
    return emit("reduce", {{"kind", "max"}, {"over", "channels"}});
  default:
    assert(move.kind == Kind::ArgMax);
    return emit("reduce", {{"kind", "argmax"}, {"over", "channels"}});
  }
}

bool mixesChannels(const Layer &move) {
  return move.kind == Kind::Shuffle || move.kind == Kind::ChannelMax || move.kind == Kind::ArgMax;
}

int64_t sourceOf(const Layer &move, int64_t channel, int64_t count) {
  return move.kind == Kind::Take ? move.indices[channel]
                                 : channel / (move.factor * move.factor) % count;
}

} // namespace waiops::importer
