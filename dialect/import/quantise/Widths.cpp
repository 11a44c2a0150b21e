#include "dialect/import/quantise/Widths.h"

#include "dialect/import/quantise/Weights.h"

#include <cmath>

namespace waiops::importer {
namespace {

/// A layer with learned weights, and what 8 bits in each operand add to the outputs' noise ratio.
/// Small errors are nearly independent, so their powers add up.
struct Sensitivity {
  int layer;
  double products, weights, activations;

  double noiseAt(Width width) const {
    return (width.weights == 8 ? weights : 0) + (width.activations == 8 ? activations : 0);
  }
};

double noiseOf(const Network &network, const Reference &reference, int layer,
               const std::function<RealTensor(const RealTensor &)> &perturbed) {
  Measurement found{std::vector<Deviation>(network.outputs.size())};
  for (const std::vector<RealTensor> &results : reference) {
    std::vector<RealTensor> outputs =
        evaluateChanged(network, results, layer, perturbed(results[network.layers[layer].in[0]]));
    for (size_t index = 0; index < outputs.size(); ++index)
      found.outputs[index].add(results[network.outputs[index].layer], outputs[index]);
  }
  return std::min(found.noiseRatio(), 1e6);
}

Sensitivity sensitivityOf(const Subject &subject, const Reference &reference, int index) {
  const Network &network = subject.network;
  const Layer &conv = network.layers[index];
  const LayerStatistics &input = subject.statistics[conv.in[0]];
  Grid grid = operandGrid(network, conv.in[0], input.spread, input.histograms, 8);
  Layer narrow =
      withWeights(conv, roundWeights(conv, {grid.scale, 255}, 8, subject.statistics[index].moments),
                  grid.scale);
  Layer round{Kind::Round,           {}, {}, grid.scale, grid.zero, double(grid.levels.lo),
              double(grid.levels.hi)};
  Layer restore{Kind::Affine, {}, {}, grid.scale, grid.scale};
  for (size_t c = 0; c < grid.scale.size(); ++c)
    restore.offset[c] *= -forChannel(grid.zero, int64_t(c));
  return {index, productsOf(conv, conv.shape),
          noiseOf(network, reference, index,
                  [&](const RealTensor &x) { return evaluate(narrow, {&x}); }),
          noiseOf(network, reference, index, [&](const RealTensor &x) {
            RealTensor levels = evaluate(round, {&x}), rounded = evaluate(restore, {&levels});
            return evaluate(conv, {&rounded});
          })};
}

class Planner {
public:
  Planner(std::vector<Sensitivity> layers, std::vector<Width> widths)
      : layers(std::move(layers)), widths(std::move(widths)) {}

  double noise() const {
    double total = 0;
    for (const Sensitivity &layer : layers)
      total += layer.noiseAt(widths[layer.layer]);
    return total;
  }

  /// Widens what removes the most noise for its products until the budget is met, and then takes
  /// back what the last steps made needless.
  const std::vector<Width> &plan(double budget) {
    while (noise() > budget && change([](double noise, double products) {
             return noise < 0 ? -noise / std::max(products, 1.0) : 0;
           })) {
    }
    while (change([&, now = 0.0](double added, double products) mutable {
      now = now > 0 ? now : noise();
      return now + added <= budget ? -products : 0;
    })) {
    }
    return widths;
  }

private:
  /// Makes the change of one layer that has the greatest positive merit, if there is one.
  bool change(const std::function<double(double noise, double products)> &merit) {
    double best = 0;
    std::pair<int, Width> choice;
    for (const Sensitivity &layer : layers)
      for (Width width : {Width{8, 8}, {8, 16}, {16, 8}, {16, 16}}) {
        Width now = widths[layer.layer];
        double score = merit(layer.noiseAt(width) - layer.noiseAt(now),
                             layer.products * (width.limbs() - now.limbs()));
        if (score > best) {
          best = score;
          choice = {layer.layer, width};
        }
      }
    if (best > 0)
      widths[choice.first] = choice.second;
    return best > 0;
  }

  std::vector<Sensitivity> layers;
  std::vector<Width> widths;
};

} // namespace

Result<Attempt> attempt(const Subject &subject, const std::vector<Width> &widths,
                        const Reference &reference, const Progress &progress) {
  WAIOPS_ASSIGN(QuantisedNetwork quantised, quantise(subject, widths));
  WAIOPS_ASSIGN(Measurement measurement, measure(subject, quantised, reference, progress));
  return Attempt{std::move(quantised), std::move(measurement)};
}

Result<Attempt> searchWidths(const Subject &subject, double targetSnr, const Reference &reference,
                             const Progress &progress) {
  const std::vector<Layer> &layers = subject.network.layers;
  double target = std::pow(10, -targetSnr / 10);
  std::vector<Width> widths(layers.size(), {8, 8});
  WAIOPS_ASSIGN(Attempt latest, attempt(subject, widths, reference, progress));
  if (latest.measurement.noiseRatio() <= target)
    return latest;

  std::vector<Sensitivity> sensitivities;
  for (size_t index = 0; index < layers.size(); ++index) {
    if (layers[index].hasLearnedWeights()) {
      Sensitivity &found =
          sensitivities.emplace_back(sensitivityOf(subject, reference, int(index)));
      if (latest.quantised.layers[layers[index].in[0]].exact)
        found.activations = 0;
    }
    progress("choosing bits", index + 1, layers.size());
  }
  // The estimate only steers. What counts is the graph's own result.
  constexpr int kRounds = 5;
  Planner planner(sensitivities, widths);
  double budget = std::min(target, planner.noise() * target / latest.measurement.noiseRatio());
  for (int round = 0; round < kRounds && planner.noise() > 0; ++round) {
    WAIOPS_ASSIGN(latest, attempt(subject, planner.plan(budget), reference, progress));
    if (latest.measurement.noiseRatio() <= target)
      return latest;
    budget = 0.95 * planner.noise() * target / latest.measurement.noiseRatio();
  }
  return attempt(subject, std::vector<Width>(layers.size()), reference, progress);
}

} // namespace waiops::importer
