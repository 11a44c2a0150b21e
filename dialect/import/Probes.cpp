#include "dialect/import/Probes.h"

#include "runtime/core/Text.h"

#include <cmath>
#include <random>

namespace waiops::importer {
namespace {

constexpr size_t kMostProbes = 4;
/// In multiply-accumulates, over all probes.
constexpr double kProbeBudget = 4e9;

/// Of one run.
struct Cost {
  double elements = 0, products = 0;
  double light = 0; ///< The elements that are no sums of products.
  double held = 0;  ///< The most elements at once, if each result is dropped after its last use.

  /// An element costs the check about as much as 50 products do.
  double time() const { return products + 50 * light; }
};

double workOf(const Layer &layer, Shape operand, Shape result) {
  auto elements = double(result.elements());
  const Window &window = layer.window;
  switch (layer.kind) {
  case Kind::Conv: // each phase of a transposed one looks through the kernel's sides
    return productsOf(layer, result) + (layer.transposed
                                            ? double(window.stride[0] * window.stride[1]) * 50 *
                                                  double(window.kernel[0] + window.kernel[1])
                                            : 0);
  case Kind::MaxPool:
    return elements * double(window.taps());
  case Kind::MatMul:
    return elements * double(operand.channels);
  default:
    return 0;
  }
}

/// The network must take these shapes.
Cost costOf(const Network &network, const Shapes &inputs) {
  Shapes shapes = *network.shapesFor(inputs);
  std::vector<int> uses = network.useCounts();
  Cost cost;
  double held = 0;
  for (size_t index = 0; index < shapes.size(); ++index) {
    const Layer &layer = network.layers[index];
    cost.elements += double(shapes[index].elements());
    cost.light += layer.kind == Kind::Conv ? 0 : double(shapes[index].elements());
    cost.held = std::max(cost.held, held += double(shapes[index].elements()));
    if (!layer.in.empty())
      cost.products += workOf(layer, shapes[layer.in[0]], shapes[index]);
    for (int operand : layer.in)
      held -= --uses[operand] == 0 ? double(shapes[operand].elements()) : 0;
  }
  return cost;
}

Status allow(const char *work, Shape first, double elements, double products,
             const Limits &limits) {
  bool roomy = elements <= limits.runElements;
  if (roomy && products <= limits.runProducts)
    return ok();
  return Failure{Code::TooLarge,
                 joinText(work, " at ", first.height, "x", first.width, " would take ",
                          int64_t(std::min(roomy ? products : elements, 0x1p62)),
                          roomy ? " products" : " elements", ", and the most is ",
                          int64_t(roomy ? limits.runProducts : limits.runElements))};
}

std::optional<Shapes> cutShapes(const Network &network, const Shapes &whole, double share,
                                int64_t limit) {
  for (int64_t multiple : {1, 16, 64}) {
    Shapes shapes = whole;
    for (Shape &shape : shapes)
      for (int64_t *side : {&shape.height, &shape.width})
        if (*side > 1)
          *side = std::min(limit, int64_t(double(*side) * share)) / multiple * multiple;
    if (std::ranges::none_of(shapes, [](Shape shape) { return shape.elements() == 0; }) &&
        network.shapesFor(shapes))
      return shapes;
  }
  return std::nullopt;
}

Sample middleOf(const Sample &sample, const Shapes &shapes) {
  Sample smaller;
  for (const RealTensor &x : sample) {
    int64_t rows = x.shape.height - shapes[smaller.size()].height;
    int64_t columns = x.shape.width - shapes[smaller.size()].width;
    Window margins{.pad = {rows / 2, columns / 2, (rows + 1) / 2, (columns + 1) / 2}};
    smaller.push_back(evaluate({.kind = Kind::Trim, .window = margins}, {&x}));
  }
  return smaller;
}

/// For one of `count` probes.
Result<Shapes> probeShapes(const Network &network, Shapes shapes, size_t count,
                           const Limits &limits) {
  Cost cost = costOf(network, shapes);
  double share =
      std::min({kProbeBudget / double(std::max<size_t>(count, 2)) / cost.time(),
                limits.runElements / cost.elements, limits.runProducts / (cost.products + 1)});
  // A model that looks at the whole picture at once is best judged on the whole.
  if (share < 1 && (!network.reducesPositions() || !allowCheck(network, shapes, limits))) {
    share = shapes[0].height > 1 && shapes[0].width > 1 ? std::sqrt(share) : share;
    std::optional<Shapes> smaller;
    while (!smaller && share < 1) {
      smaller = cutShapes(network, shapes, share, INT64_MAX);
      share *= 2;
    }
    shapes = smaller.value_or(shapes);
  }
  WAIOPS_TRY(allowCheck(network, shapes, limits));
  return shapes;
}

} // namespace

Shapes shapesOf(const Sample &sample) {
  Shapes shapes;
  for (const RealTensor &x : sample)
    shapes.push_back(x.shape);
  return shapes;
}

Shapes usualShapes(const Network &network, const Shapes &largest) {
  Shapes shapes;
  for (const Port &input : network.inputs)
    shapes.push_back(network.layers[input.layer].shape);
  return areWithin(shapes, largest) ? shapes : largest;
}

bool areWithin(const Shapes &shapes, const Shapes &largest) {
  return largest.empty() || std::ranges::equal(shapes, largest, [](Shape shape, Shape most) {
           return shape.height <= most.height && shape.width <= most.width;
         });
}

std::optional<Sample> cut(const Network &network, const Sample &sample, double share,
                          int64_t limit) {
  std::optional<Shapes> shapes = cutShapes(network, shapesOf(sample), share, limit);
  return shapes ? std::optional(middleOf(sample, *shapes)) : std::nullopt;
}

Status allowCheck(const Network &network, const Shapes &shapes, const Limits &limits,
                  int64_t items) {
  Cost cost = costOf(network, shapes);
  return allow("checking it", shapes[0], cost.elements * double(items),
               cost.products * double(items), limits);
}

Status allowCalibration(const Network &network, const Shapes &shapes, const Limits &limits) {
  // Its elements are floats, and the check's take three times their room.
  Cost cost = costOf(network, shapes);
  return allow("calibrating it", shapes[0], cost.held, cost.time(),
               {.runElements = 4 * limits.runElements, .runProducts = 16 * limits.runProducts});
}

Result<std::vector<Sample>> probesOf(const Network &network, const std::vector<Sample> &samples,
                                     const Limits &limits) {
  size_t count = std::min(samples.size(), kMostProbes);
  std::vector<Sample> probes;
  double spent = 0;
  for (size_t index = 0; index < count; ++index) {
    const Sample &sample = samples[index * samples.size() / count];
    WAIOPS_ASSIGN(Shapes shapes, probeShapes(network, shapesOf(sample), count, limits));
    spent += costOf(network, shapes).time();
    if (index > 0 && spent > 1.25 * kProbeBudget)
      break;
    probes.push_back(middleOf(sample, shapes));
  }
  return probes;
}

Result<Sample> randomProbe(const Network &network, const Shapes &largest, const Limits &limits) {
  WAIOPS_ASSIGN(Shapes shapes, probeShapes(network, usualShapes(network, largest), 1, limits));
  std::mt19937 random;
  Sample sample;
  for (const Port &input : network.inputs) {
    const auto &[scale, zero, range] = *input.encoding;
    // Integers of 32 bits are seldom large, and floats would not hold their sums.
    Interval drawn = input.integer ? Interval{-32768, 65535} : range;
    int64_t lo = std::max(range.lo, drawn.lo), hi = std::min(range.hi, drawn.hi);
    for (float &value : sample.emplace_back(shapes[input.layer]).data)
      value = float(double(lo + int64_t(random()) % (hi - lo + 1) - zero) * scale);
  }
  return sample;
}

} // namespace waiops::importer
