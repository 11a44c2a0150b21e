#include "dialect/import/quantise/Quantiser.h"

#include "dialect/import/quantise/Operators.h"
#include "dialect/import/quantise/Weights.h"
#include "runtime/core/Text.h"

#include <bit>
#include <cmath>

namespace waiops::importer {
namespace {

int bitsOf(Interval bound) {
  bound = hull(bound, {});
  return std::max(1, int(std::bit_width(uint64_t(bound.hi) - uint64_t(bound.lo))));
}

Width widthOf(const std::vector<float> &levels, Interval operand) {
  auto [least, greatest] = std::ranges::minmax(levels);
  auto reach = uint64_t(std::max({0.0F, greatest, -least - 1}));
  return {int(std::bit_width(reach)) + 1, bitsOf(operand)};
}

std::vector<Shape> largestShapes(const Subject &subject) {
  return subject.largestInputs.empty() ? subject.largestInputs
                                       : *subject.network.shapesFor(subject.largestInputs);
}

/// For each of `count` channels, the entry for channel `source(c)`.
Reals picked(const Reals &list, int64_t count, const std::function<int64_t(int64_t)> &source) {
  Reals entries;
  for (int64_t c = 0; c < count; ++c)
    entries.push_back(list[source(c)]);
  return entries;
}

/// What an output's weights make of the levels that stand for 0.
double sumAtZero(const Layer &conv, const RoundedWeights &rounded, const Scaled &x,
                 int64_t output) {
  double sum = 0;
  if (x.centred())
    return sum;
  for (int64_t k = 0, count = conv.weightsPerOutput(); k < count; ++k) {
    int64_t input = conv.inputOf(output, k);
    sum -= rounded.levels[output * count + k] * std::rint(x.offset[input] / x.scale[input]);
  }
  return sum;
}

bool isSimple(const Scaled &x) { return !x.clipped() && x.centred() && x.rising(); }

} // namespace

Result<QuantisedNetwork> quantise(const Subject &subject, const std::vector<Width> &widths) {
  return Quantiser(subject, widths).run();
}

Quantiser::Quantiser(const Subject &subject, const std::vector<Width> &widths)
    : subject(subject), network(subject.network), asked(widths), uses(network.useCounts()),
      exactPath(network, largestShapes(subject), values, graph) {}

Result<QuantisedNetwork> Quantiser::run() {
  result.widths.resize(network.layers.size());
  for (const Port &port : network.outputs)
    graph.reserveName(port.name);
  std::optional<Failure> faults;
  for (int index = 0; index < std::ssize(network.layers) && graph.status(); ++index) {
    const Layer &layer = network.layers[index];
    Result<Scaled> value = lower(index);
    if (Status status = value ? graph.status() : value.failure(); !status) {
      if (!faults)
        faults = Failure{status.failure().code, "these nodes cannot be imported:"};
      faults->message +=
          joinText("\n  '", layer.name, "' (", layer.op, "): ", status.failure().message);
    }
    // Only element-wise layers refuse, so an operand can stand in while later faults are found.
    values.push_back(value ? *value : Scaled(values[layer.in[0]]));
  }
  if (faults)
    return *faults;
  for (const Port &port : network.outputs)
    output(port);
  WAIOPS_TRY(graph.status());
  return std::move(result);
}

Result<Scaled> Quantiser::lower(int index) {
  const Layer &layer = network.layers[index];
  if (layer.exact)
    return onIntegers(layer);
  // A calibrated model's Round has no range of its own, and is given one below.
  bool unbounded = layer.kind == Kind::Round && calibrated() && !std::isfinite(layer.lo);
  if (network.quantised && !unbounded)
    if (std::optional<Scaled> y = exactPath.lower(index)) {
      if (layer.kind == Kind::Conv)
        result.widths[index] = widthOf(layer.weights, graph.bound(graph.operandOf(y->tensor)));
      return *y;
    }
  switch (layer.kind) {
  case Kind::Input:
    return input(index);
  case Kind::Constant:
    return constant(layer);
  case Kind::Conv:
    return convolution(index);
  case Kind::Affine:
    return affine(layer);
  case Kind::Clip: {
    Scaled x = values[layer.in[0]];
    x.lo = std::clamp(x.lo, layer.lo, layer.hi);
    x.hi = std::clamp(x.hi, layer.lo, layer.hi);
    return x;
  }
  case Kind::Leaky:
    return leaky(layer);
  case Kind::Function:
    return function(index);
  case Kind::Round:
    return round(index);
  case Kind::Sign:
    return sign(layer);
  case Kind::Add:
    return add(index);
  case Kind::Mul:
    return multiply(layer);
  case Kind::Div:
    return divide(index);
  case Kind::Min:
  case Kind::Max:
    return extreme(layer);
  case Kind::Concat:
    return concat(layer);
  case Kind::Mean:
    return mean(layer);
  default:
    return move(layer);
  }
}

Spread Quantiser::spreadOf(int layer) const {
  return calibrated() ? subject.statistics[layer].spread : scaler.spreadOf(values[layer]);
}

Scaled Quantiser::held(int layer, bool uniform, int bits) {
  auto [entry, isNew] = heldValues.try_emplace({layer, uniform, bits});
  if (!isNew)
    return entry->second;
  Scaled x = scaler.simplified(values[layer]);
  // A quantised model is followed exactly, at whatever width that takes.
  bool narrow = scaler.fits(x, (int64_t{1} << bits) - 1) || (x.exact && network.quantised);
  if (!narrow || !isSimple(x) || (uniform && !x.uniform())) {
    // Without calibration the range is the bound's, and real data fills little of it.
    Grid grid = symmetricGrid(spreadOf(layer), headroom(), calibrated() ? bits : 30, uniform);
    x = scaler.toGrid(values[layer], grid, calibrated() && bits <= 16 ? 15 : 30);
  }
  return entry->second = x;
}

Scaled Quantiser::operand(int layer, int bits) {
  auto [entry, isNew] = operands.try_emplace({layer, bits});
  if (!isNew)
    return entry->second;
  Scaled x = scaler.simplified(values[layer]);
  if (!isSimple(x) || !scaler.fits(x, x.exact ? 65535 : (int64_t{1} << bits) - 1))
    x = scaler.toGrid(values[layer], operandGrid(network, subject.roles[layer], spreadOf(layer),
                                                 calibrated() ? subject.statistics[layer].histograms
                                                              : std::vector<Histogram>(),
                                                 bits));
  return entry->second = x;
}

Scaled Quantiser::integers(int layer) {
  return scaler.toGrid(scaler.unclipped(values[layer]), {{1}, Interval::of<int64_t>()});
}

Scaled Quantiser::input(int index) {
  const Encoding &encoding = subject.inputs[index];
  int64_t channels = network.layers[index].shape.channels;
  InputDeclaration declaration{network.inputs[index].name, channels, encoding.range};
  if (!subject.largestInputs.empty()) {
    declaration.maxHeight = subject.largestInputs[index].height;
    declaration.maxWidth = subject.largestInputs[index].width;
  }
  Scaled x{graph.addInput(declaration), Reals(channels, encoding.scale),
           Reals(channels, -double(encoding.zero) * encoding.scale)};
  x.exact = network.inputs[index].encoding || encoding.scale == 1 ||
            encoding.range == Interval::of<uint8_t>();
  if (network.pinnedBy.empty() || index + 1 < std::ssize(network.inputs))
    return x;

  // The declared sides refuse a larger input, and a crop to those sides a smaller one.
  values.push_back(x);
  for (int each = 0; each <= index; ++each) {
    Shape shape = network.layers[each].shape;
    values[each].tensor =
        graph.add("crop", {values[each].tensor}, {{"h", shape.height}, {"w", shape.width}});
  }
  x = values.back();
  values.pop_back();
  return x;
}

void Quantiser::output(const Port &port) {
  // An input that is an output too has one name, and so must stay one tensor.
  if (port.layer < std::ssize(network.inputs) && network.inputs[port.layer].name == port.name) {
    graph.addOutput(port.layer, port.name);
    result.outputs.push_back(subject.inputs[port.layer]);
    return;
  }
  Scaled y = port.integer ? integers(port.layer) : held(port.layer, true);
  graph.addOutput(y.tensor, port.name);
  result.outputs.push_back({y.scale[0], 0, graph.bound(y.tensor)});
}

Result<Scaled> Quantiser::onIntegers(const Layer &layer) {
  Scaled y{-1, Reals(layer.shape.channels, 1), Reals(layer.shape.channels)};
  y.exact = true;
  std::vector<int> tensors;
  for (int operand : layer.in) {
    Scaled x = integers(operand);
    tensors.push_back(x.tensor);
    y.exact &= x.exact;
  }
  WAIOPS_ASSIGN(y.tensor, layer.exact(graph, tensors));
  return y;
}

Scaled Quantiser::constant(const Layer &layer) {
  RealTensor reals = evaluate(layer, {});
  int64_t channels = layer.shape.channels;
  Scaled y{-1, Reals(channels, 1e-30), Reals(channels)};
  reals.forEach([&](int64_t c, size_t at) {
    y.scale[c] = std::max(y.scale[c], std::abs(reals.data[at]) / 32767.0);
  });
  y.exact = allWhole(reals.data) &&
            *std::max_element(y.scale.begin(), y.scale.end()) <= (network.quantised ? 512 : 1);
  if (y.exact)
    y.scale = Reals(channels, 1);
  Integers data(reals.data.size());
  reals.forEach([&](int64_t c, size_t at) {
    data[reals.planar(c, at)] = nearestInteger(reals.data[at] / y.scale[c]);
  });
  Integers shape{channels, layer.shape.height, layer.shape.width};
  return y.in(graph.add("constant", {}, {{"shape", shape}, {"data", data}}));
}

Scaled Quantiser::convolution(int index) {
  const Layer &conv = network.layers[index];
  int64_t channels = conv.shape.channels;
  bool acrossChannels = conv.inputsPerGroup() > 1; // many small terms, as in a softmax
  Scaled x = conv.structural ? held(conv.in[0], acrossChannels, acrossChannels ? 21 : 16)
                             : operand(conv.in[0], asked[index].activations);
  Scaled y{-1, {}, Reals(channels)};
  bool whole =
      conv.structural ||
      (x.exact && x.uniform() && x.centred() && allWhole(conv.weights) &&
       std::ranges::all_of(conv.weights, [](float weight) { return std::abs(weight) <= 65535; }));
  RoundedWeights rounded;
  if (whole) {
    rounded = {conv.weights,
               picked(x.scale, channels, [&](int64_t c) { return conv.inputOf(c, 0); }),
               conv.offset};
    y.exact = x.exact && (network.quantised || !conv.structural);
  } else {
    static const std::vector<Moments> kNone;
    rounded = roundWeights(conv, {x.scale, graph.peak(x.tensor), !x.exact}, asked[index].weights,
                           calibrated() ? subject.statistics[index].moments : kNone);
  }
  y.scale = rounded.step;
  Integers bias;
  for (int64_t c = 0; c < channels; ++c) {
    double steps = forChannel(rounded.bias, c) / y.scale[c];
    bool keptReal = whole && steps != std::rint(steps);
    bias.push_back(keptReal ? 0 : nearestInteger(steps - sumAtZero(conv, rounded, x, c)));
    y.offset[c] = keptReal ? forChannel(rounded.bias, c) : 0;
  }
  result.widths[index] = widthOf(rounded.levels, graph.bound(x.tensor));
  return y.in(emitConvolution(graph, conv, x.tensor, rounded.levels, bias));
}

Scaled Quantiser::concat(const Layer &layer) {
  Scaled y;
  y.exact = true;
  std::vector<int> tensors;
  for (int operand : layer.in) {
    Scaled x = held(operand);
    tensors.push_back(x.tensor);
    y.scale.insert(y.scale.end(), x.scale.begin(), x.scale.end());
    y.exact &= x.exact;
  }
  y.offset.resize(y.scale.size());
  return y.in(graph.add("concat", tensors));
}

Scaled Quantiser::mean(const Layer &layer) {
  Scaled x = scaler.refined(held(layer.in[0]), network.quantised ? 32 : 22);
  x.exact = false;
  return x.in(graph.add("mean", {x.tensor}));
}

Scaled Quantiser::move(const Layer &layer) {
  Kind kind = layer.kind;
  // What is broadcast is small, and is often a divisor, whose least values matter most.
  bool broadcasts =
      kind == Kind::Expand || (kind == Kind::Take && values[layer.in[0]].channels() == 1);
  Scaled x = held(layer.in[0], mixesChannels(layer), broadcasts ? 24 : 16), y = x;
  int64_t channels = layer.shape.channels;
  y.offset = Reals(channels);
  y.scale = picked(x.scale, channels, [&](int64_t c) { return sourceOf(layer, c, x.channels()); });
  if (kind == Kind::ArgMax) {
    y.scale = {1};
    y.exact = true;
  }
  int like = kind == Kind::Expand ? held(layer.in[1]).tensor : -1;
  return y.in(emitMove(graph, network, layer, x.tensor, like));
}

} // namespace waiops::importer
