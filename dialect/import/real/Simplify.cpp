// Rewrites a network into fewer layers of the same meaning.
#include "dialect/import/real/Network.h"

namespace waiops::importer {
namespace {

using Function = std::function<double(double)>;

/// Empty unless the layer does the same to every element of one operand.
Function functionOf(const Layer &layer) {
  if (layer.exact || !allEqual(layer.scale) || !allEqual(layer.offset))
    return {};
  double scale = layer.scale[0], offset = layer.offset[0], lo = layer.lo, hi = layer.hi;
  switch (layer.kind) {
  case Kind::Affine:
    return [=](double x) { return x * scale + offset; };
  case Kind::Clip:
    return [=](double x) { return std::clamp(x, lo, hi); };
  case Kind::Leaky:
    return [=](double x) { return x < 0 ? x * scale : x; };
  case Kind::Function:
    return layer.function;
  default:
    return {};
  }
}

/// A tensor as a function of an earlier one.
struct Origin {
  int layer;
  Function function;
  bool tabulated; ///< Whether there is a table on the way.
};

/// The layer itself, and then those before it of which it is a function, the nearest first.
std::vector<Origin> originsOf(const std::vector<Layer> &layers, int index) {
  std::vector<Origin> origins{{index, [](double x) { return x; }, false}};
  // An exporter's spelling of one activation is a few layers long.
  constexpr size_t kLongest = 6;
  while (origins.size() < kLongest) {
    Origin last = origins.back();
    const Layer &layer = layers[last.layer];
    Function inner = functionOf(layer);
    if (!inner)
      break;
    origins.push_back({layer.in[0],
                       [inner, outer = last.function](double x) { return outer(inner(x)); },
                       last.tabulated || layer.kind == Kind::Function});
  }
  return origins;
}

/// Exporters spell GELU, SiLU and 1/√x as several nodes, and one table does them all.
void joinFunctions(const std::vector<Layer> &layers, Layer &layer) {
  // A function that was joined once is not joined again without end, as its cost would double.
  constexpr int kDeepest = 4;
  bool unary = layer.kind == Kind::Function, sum = layer.kind == Kind::Add;
  if (layer.exact || (!unary && !sum && layer.kind != Kind::Mul))
    return;
  for (const Origin &a : originsOf(layers, layer.in.front()))
    for (const Origin &b : originsOf(layers, layer.in.back())) {
      if (a.layer != b.layer || (!a.tabulated && !b.tabulated))
        continue;
      int depth = 0;
      for (int operand : layer.in)
        for (; operand != a.layer; operand = layers[operand].in[0])
          depth += layers[operand].joined;
      if (depth >= kDeepest)
        return;
      layer.function = [=, own = layer.function, f = a.function, g = b.function](double x) {
        return unary ? own(f(x)) : sum ? f(x) + g(x) : f(x) * g(x);
      };
      layer.kind = Kind::Function;
      layer.in = {a.layer};
      layer.joined = depth + 1;
      return;
    }
}

void foldInto(Layer &conv, const Layer &affine) {
  Reals bias(conv.shape.channels);
  int64_t count = conv.weightsPerOutput();
  for (int64_t output = 0; output < conv.shape.channels; ++output) {
    double scale = forChannel(affine.scale, output);
    bias[output] = forChannel(conv.offset, output) * scale + forChannel(affine.offset, output);
    for (int64_t index = 0; index < count; ++index)
      conv.weights[output * count + index] *= scale;
  }
  conv.offset = bias;
}

} // namespace

void Network::simplify() {
  for (Layer &layer : layers)
    joinFunctions(layers, layer);

  std::vector<bool> live(layers.size());
  std::fill_n(live.begin(), inputs.size(), true);
  for (const Port &output : outputs)
    live[output.layer] = true;
  for (size_t index = layers.size(); index-- > 0;)
    if (live[index])
      for (int operand : layers[index].in)
        live[operand] = true;

  std::vector<int> uses = useCounts(), moved(layers.size());
  std::vector<Layer> kept;
  for (size_t index = 0; index < layers.size(); ++index) {
    if (!live[index])
      continue;
    Layer &layer = layers[index];
    bool soleUse = layer.kind == Kind::Affine && !layer.exact && uses[layer.in[0]] == 1;
    for (int &operand : layer.in)
      operand = moved[operand];
    // Whole weights are a quantised model's, and must stay as they are.
    if (soleUse && kept[layer.in[0]].hasLearnedWeights() && !allWhole(kept[layer.in[0]].weights)) {
      foldInto(kept[layer.in[0]], layer);
      moved[index] = layer.in[0];
    } else {
      moved[index] = int(kept.size());
      kept.push_back(std::move(layer));
    }
  }
  layers = std::move(kept);
  for (Port &output : outputs)
    output.layer = moved[output.layer];
}

} // namespace waiops::importer
