// Rewrites a network into fewer layers of the same meaning.
#include "dialect/import/real/Network.h"

#include <map>

namespace waiops::importer {
namespace {

using Function = std::function<double(double)>;

/// Empty unless the layer does the same to every element of one operand.
Function functionOf(const Layer &layer) {
  if (!layer.isCurve() || !allEqual(layer.scale) || !allEqual(layer.offset))
    return {};
  Layer curve{layer.kind, {}, {}, {layer.scale[0]}, {layer.offset[0]}, layer.lo, layer.hi};
  if (!layer.divisor.empty())
    curve.divisor = {layer.divisor[0]};
  return layer.kind == Kind::Function ? layer.function
                                      : [curve](double x) { return curve.curveAt(0, x); };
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

/// Weights are many, so a series of scalings is gathered in `gains` and meets them once.
void foldInto(Layer &conv, Reals &gains, const Layer &affine) {
  Reals bias(conv.shape.channels);
  gains.resize(bias.size(), 1);
  for (int64_t output = 0; output < conv.shape.channels; ++output) {
    double scale = forChannel(affine.scale, output);
    bias[output] = forChannel(conv.offset, output) * scale + forChannel(affine.offset, output);
    gains[output] *= scale;
  }
  conv.offset = bias;
}

void scaleWeights(Layer &conv, const Reals &gains) {
  int64_t count = conv.weightsPerOutput();
  for (int64_t output = 0; output < std::ssize(gains); ++output)
    for (int64_t index = 0; index < count; ++index)
      conv.weights[output * count + index] *= gains[output];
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
  std::map<int, Reals> gains; // of each convolution that can take them
  for (size_t index = 0; index < layers.size(); ++index) {
    if (!live[index])
      continue;
    Layer &layer = layers[index];
    bool soleUse = layer.kind == Kind::Affine && !layer.exact && uses[layer.in[0]] == 1;
    for (int &operand : layer.in)
      operand = moved[operand];
    if (soleUse && gains.contains(layer.in[0])) {
      foldInto(kept[layer.in[0]], gains[layer.in[0]], layer);
      moved[index] = layer.in[0];
      continue;
    }
    moved[index] = int(kept.size());
    // Whole weights are a quantised model's, and must stay as they are.
    if (layer.hasLearnedWeights() && !allWhole(layer.weights))
      gains[moved[index]] = {};
    kept.push_back(std::move(layer));
  }
  for (const auto &[index, list] : gains)
    scaleWeights(kept[index], list);
  layers = std::move(kept);
  for (Port &output : outputs)
    output.layer = moved[output.layer];
}

} // namespace waiops::importer
