#include "dialect/import/quantise/Measure.h"

#include "dialect/graph/Graph.h"
#include "dialect/interpreter/Interpreter.h"

namespace waiops::importer {
namespace {

Tensor encode(const RealTensor &x, const Encoding &encoding) {
  Tensor tensor{x.shape, Integers(x.data.size())};
  x.forEach([&](int64_t c, size_t at) {
    tensor.data[x.planar(c, at)] =
        std::clamp(nearestInteger(x.data[at] / encoding.scale) + encoding.zero, encoding.range.lo,
                   encoding.range.hi);
  });
  return tensor;
}

RealTensor decode(const Tensor &tensor, const Scaled &meaning) {
  RealTensor x(tensor.shape);
  float *reals = x.data.data();
  const int64_t *next = tensor.data.data();
  int64_t channels = tensor.shape.channels, size = tensor.shape.elements();
  for (int64_t c = 0; c < channels; ++c) {
    double scale = forChannel(meaning.scale, c), offset = forChannel(meaning.offset, c);
    for (int64_t at = c; at < size; at += channels) {
      double real = double(*next++) * scale + offset;
      reals[at] = float(real < meaning.lo ? meaning.lo : real > meaning.hi ? meaning.hi : real);
    }
  }
  return x;
}

} // namespace

double Measurement::noiseRatio() const {
  double ratio = 0;
  for (const Deviation &output : outputs)
    ratio = std::max(ratio, output.noiseRatio());
  return ratio;
}

Result<Measurement> measure(const Subject &subject, const QuantisedNetwork &quantised,
                            const Reference &reference, const Progress &progress) {
  const Network &network = subject.network;
  std::vector<int> layers, tensors;
  std::vector<bool> unclaimed = quantised.graph.liveTensors();
  for (size_t index = 0; index < network.layers.size(); ++index)
    if (int tensor = quantised.layers[index].tensor; unclaimed[tensor]) {
      unclaimed[tensor] = false;
      layers.push_back(int(index));
      tensors.push_back(tensor);
    }
  WAIOPS_ASSIGN(Graph graph, Graph::load(quantised.graph.pack("", tensors)));
  Interpreter interpreter(graph);

  Measurement found{std::vector<Deviation>(network.outputs.size())};
  for (size_t sample = 0; sample < reference.size(); ++sample) {
    progress("checking", sample, reference.size());
    const std::vector<RealTensor> &expected = reference[sample];
    std::vector<Tensor> inputs;
    for (size_t index = 0; index < subject.inputs.size(); ++index)
      inputs.push_back(encode(expected[index], subject.inputs[index]));
    WAIOPS_ASSIGN(std::vector<Tensor> results, interpreter.decode(inputs));
    for (size_t index = 0; index < results.size(); ++index) {
      bool isOutput = index < found.outputs.size();
      int layer = isOutput ? network.outputs[index].layer : layers[index - found.outputs.size()];
      if (results[index].shape != expected[layer].shape)
        return Failure{Code::Internal, "the graph gives '" + network.layers[layer].name +
                                           "' another shape than the model does"};
      RealTensor actual =
          decode(results[index], isOutput ? Scaled{-1, {quantised.outputs[index].scale}, {0}}
                                          : quantised.layers[layer]);
      (isOutput ? found.outputs[index] : found.layers[layer]).add(expected[layer], actual);
      if (isOutput && sample == 0)
        found.firstOutputs.push_back(std::move(actual));
    }
  }
  progress("checking", reference.size(), reference.size());
  return found;
}

} // namespace waiops::importer
