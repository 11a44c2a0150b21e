#include "dialect/import/real/Evaluate.h"

#include "dialect/import/real/Convolution.h"

#include <cmath>

namespace waiops::importer {
namespace {

/// Sets each element to `element(channel, index)`.
template <class Element> RealTensor map(Shape shape, Element element) {
  RealTensor y(shape);
  y.forEach([&](int64_t channel, size_t at) { y.data[at] = float(element(channel, at)); });
  return y;
}

RealTensor generate(Shape shape, const std::function<float(int64_t, int64_t, int64_t)> &element) {
  RealTensor y(shape);
  float *next = y.data.data();
  for (int64_t row = 0; row < shape.height; ++row)
    for (int64_t column = 0; column < shape.width; ++column)
      for (int64_t channel = 0; channel < shape.channels; ++channel)
        *next++ = element(channel, row, column);
  return y;
}

RealTensor pad(const Layer &layer, const RealTensor &x, Shape shape) {
  int64_t top = layer.window.pad[0], left = layer.window.pad[1];
  float fill = 0;
  if (layer.kind == Kind::PadSame) {
    top = (shape.height - x.shape.height + layer.lower) / 2;
    left = (shape.width - x.shape.width + layer.lower) / 2;
    fill = layer.lo < 0 ? *std::min_element(x.data.begin(), x.data.end()) : 0;
  }
  bool edge = layer.mode == "edge", reflect = layer.mode == "reflect";
  auto source = [&](int64_t at, int64_t side) {
    if (at >= 0 && at < side)
      return at;
    if (reflect)
      return at < 0 ? -at : 2 * (side - 1) - at;
    return edge ? std::clamp<int64_t>(at, 0, side - 1) : -1;
  };
  return generate(shape, [&](int64_t channel, int64_t row, int64_t column) {
    int64_t r = source(row - top, x.shape.height), s = source(column - left, x.shape.width);
    return r < 0 || s < 0 ? fill : x.pixel(r, s)[channel];
  });
}

RealTensor maxPool(const Window &window, const RealTensor &x, Shape shape) {
  return generate(shape, [&](int64_t channel, int64_t row, int64_t column) {
    int64_t top = row * window.stride[0] - window.pad[0];
    int64_t left = column * window.stride[1] - window.pad[1];
    int64_t bottom = std::min(top + window.kernel[0], x.shape.height);
    int64_t right = std::min(left + window.kernel[1], x.shape.width);
    float greatest = -HUGE_VALF;
    for (int64_t r = std::max<int64_t>(top, 0); r < bottom; ++r)
      for (int64_t s = std::max<int64_t>(left, 0); s < right; ++s)
        greatest = std::max(greatest, x.pixel(r, s)[channel]);
    return greatest;
  });
}

RealTensor concat(const Operands &operands, Shape shape) {
  RealTensor y(shape);
  float *next = y.data.data();
  for (int64_t position = 0; position < shape.height * shape.width; ++position)
    for (const RealTensor *x : operands)
      next = std::copy_n(x->pixel(0, position), x->shape.channels, next);
  return y;
}

RealTensor rearrange(const Layer &layer, const RealTensor &x, Shape shape) {
  int64_t f = layer.factor;
  return generate(shape, [&](int64_t c, int64_t r, int64_t s) {
    const float *pixel = nullptr;
    switch (layer.kind) {
    case Kind::Expand:
      return x.pixel(r % x.shape.height, s % x.shape.width)[c % x.shape.channels];
    case Kind::Take:
      return x.pixel(r, s)[layer.indices[c]];
    case Kind::Pick:
      return layer.axis == 0 ? x.pixel(layer.indices[r], s)[c] : x.pixel(r, layer.indices[s])[c];
    case Kind::Trim:
      return x.pixel(r + layer.window.pad[0], s + layer.window.pad[1])[c];
    case Kind::Shuffle:
      return x.pixel(r / f, s / f)[(c * f + r % f) * f + s % f];
    case Kind::Unshuffle:
      return x.pixel(r * f + c / f % f, s * f + c % f)[c / (f * f)];
    default:
      pixel = x.pixel(r, s);
      const float *greatest = std::max_element(pixel, pixel + x.shape.channels);
      return layer.kind == Kind::ArgMax ? float(greatest - pixel) : *greatest;
    }
  });
}

Operands operandsOf(const Layer &layer, const std::vector<RealTensor> &results) {
  Operands operands;
  for (int operand : layer.in)
    operands.push_back(&results[operand]);
  return operands;
}

} // namespace

RealTensor evaluate(const Layer &layer, const Operands &operands) {
  if (layer.kind == Kind::Constant)
    return map(layer.shape, [&](int64_t, size_t at) { return layer.weights[at]; });
  std::vector<Shape> shapes;
  for (const RealTensor *operand : operands)
    shapes.push_back(operand->shape);
  Shape shape = *shapeOf(layer, shapes);
  const RealTensor &x = *operands[0];
  const float *a = x.data.data(), *b = operands.back()->data.data();
  switch (layer.kind) {
  case Kind::Conv:
    return convolve(layer, x, shape);
  case Kind::Affine:
    return map(shape, [&](int64_t c, size_t at) {
      return a[at] * forChannel(layer.scale, c) + forChannel(layer.offset, c);
    });
  case Kind::Clip:
    return map(shape,
               [&](int64_t, size_t at) { return std::clamp<double>(a[at], layer.lo, layer.hi); });
  case Kind::Leaky:
    return map(shape, [&](int64_t c, size_t at) {
      return std::max(a[at], 0.0F) + std::min(a[at], 0.0F) * forChannel(layer.scale, c);
    });
  case Kind::Function:
    return map(shape, [&](int64_t, size_t at) { return layer.function(a[at]); });
  case Kind::Round:
    return map(shape, [&](int64_t c, size_t at) {
      double steps = a[at] / forChannel(layer.scale, c);
      double whole = layer.lower ? std::floor(steps) : std::nearbyint(steps);
      return std::clamp(whole + forChannel(layer.offset, c), layer.lo, layer.hi);
    });
  case Kind::Sign:
    return map(shape, [&](int64_t, size_t at) { return (a[at] > 0) - (a[at] < 0); });
  case Kind::Binary:
    return map(shape, [&](int64_t, size_t at) { return layer.binary(a[at], b[at]); });
  case Kind::MatMul:
    return generate(shape, [&](int64_t c, int64_t row, int64_t column) {
      double sum = 0;
      for (int64_t k = 0; k < x.shape.channels; ++k)
        sum += double(x.pixel(row, column)[k]) * operands[1]->pixel(0, k)[c];
      return float(sum);
    });
  case Kind::Add:
    return map(shape, [&](int64_t, size_t at) { return a[at] + b[at]; });
  case Kind::Mul:
    return map(shape, [&](int64_t, size_t at) { return a[at] * b[at]; });
  case Kind::Div:
    return map(shape, [&](int64_t, size_t at) { return a[at] / b[at]; });
  case Kind::Min:
    return map(shape, [&](int64_t, size_t at) { return std::min(a[at], b[at]); });
  case Kind::Max:
    return map(shape, [&](int64_t, size_t at) { return std::max(a[at], b[at]); });
  case Kind::Concat:
    return concat(operands, shape);
  case Kind::Pad:
  case Kind::PadSame:
    return pad(layer, x, shape);
  case Kind::MaxPool:
    return maxPool(layer.window, x, shape);
  case Kind::GlobalMax:
    return maxPool({.kernel = {x.shape.height, x.shape.width}}, x, shape);
  case Kind::Mean: {
    Reals sums(shape.channels);
    x.forEach([&](int64_t c, size_t at) { sums[c] += a[at]; });
    return map(shape, [&](int64_t c, size_t) { return sums[c] / x.shape.height / x.shape.width; });
  }
  default:
    return rearrange(layer, x, shape);
  }
}

void evaluate(const Network &network, const Sample &sample,
              const std::function<void(int, const Operands &, const RealTensor &)> &visit) {
  std::vector<int> uses = network.useCounts();
  std::vector<RealTensor> results(network.layers.size());
  for (size_t index = 0; index < results.size(); ++index) {
    const Layer &layer = network.layers[index];
    Operands operands = operandsOf(layer, results);
    results[index] = index < sample.size() ? sample[index] : evaluate(layer, operands);
    visit(int(index), operands, results[index]);
    for (int operand : layer.in)
      if (--uses[operand] == 0)
        results[operand] = {};
  }
}

std::vector<RealTensor> evaluateAll(const Network &network, const Sample &sample) {
  std::vector<RealTensor> results;
  evaluate(network, sample,
           [&](int, const Operands &, const RealTensor &result) { results.push_back(result); });
  return results;
}

std::vector<RealTensor> evaluateChanged(const Network &network,
                                        const std::vector<RealTensor> &results,
                                        const Replacements &replacements) {
  std::vector<RealTensor> changed(results.size());
  auto current = [&](int index) {
    return changed[index].data.empty() ? &results[index] : &changed[index];
  };
  for (int index = replacements.begin()->first; index < std::ssize(results); ++index) {
    Operands operands;
    for (int operand : network.layers[index].in)
      operands.push_back(current(operand));
    if (auto found = replacements.find(index); found != replacements.end())
      changed[index] = found->second(*operands[0]);
    else if (operands != operandsOf(network.layers[index], results))
      changed[index] = evaluate(network.layers[index], operands);
  }
  std::vector<RealTensor> outputs;
  for (const Port &output : network.outputs)
    outputs.push_back(*current(output.layer));
  return outputs;
}

void Deviation::add(const RealTensor &expected, const RealTensor &actual) {
  for (size_t at = 0; at < expected.data.size(); ++at) {
    double wanted = expected.data[at], error = std::abs(actual.data[at] - wanted);
    signal += wanted * wanted;
    noise += error * error;
    largest = std::max(largest, error);
  }
  count += double(expected.data.size());
}

double Deviation::noiseRatio() const {
  if (noise == 0)
    return 0;
  return signal > 0 && std::isfinite(noise) ? noise / signal : kInfinity;
}

double Deviation::snr() const { return -10 * std::log10(noiseRatio()); }
double Deviation::rms() const { return std::sqrt(noise / count); }

} // namespace waiops::importer
