#include "dialect/import/quantise/Widths.h"

#include "dialect/import/quantise/Weights.h"

#include <cmath>

namespace waiops::importer {
namespace {

/// Each run of layers costs two evaluations of the network, so a deeper one has longer runs.
constexpr size_t kMostRuns = 256;

/// Layers with learned weights that share their widths, and what 8 bits in each operand add to the
/// outputs' noise ratio. Small errors are nearly independent, so their powers add up.
struct Sensitivity {
  std::vector<int> layers;
  double products = 0, weights = 0, activations = 0;

  double noiseAt(Width width) const {
    return (width.weights == 8 ? weights : 0) + (width.activations == 8 ? activations : 0);
  }
};

double noiseOf(const Network &network, const Reference &reference, const Replacements &changes) {
  if (changes.empty())
    return 0;
  Measurement found{std::vector<Deviation>(network.outputs.size())};
  for (const std::vector<RealTensor> &results : reference) {
    std::vector<RealTensor> outputs = evaluateChanged(network, results, changes);
    for (size_t index = 0; index < outputs.size(); ++index)
      found.outputs[index].add(results[network.outputs[index].layer], outputs[index]);
  }
  return std::min(found.noiseRatio(), 1e6);
}

/// `lowered` tells which operands are exact as they are.
Sensitivity sensitivityOf(const Subject &subject, const Reference &reference,
                          const std::vector<Scaled> &lowered, const std::vector<int> &run) {
  const Network &network = subject.network;
  Replacements weights, activations;
  double products = 0;
  for (int index : run) {
    const Layer &conv = network.layers[index];
    const LayerStatistics &input = subject.statistics[conv.in[0]];
    Grid grid = operandGrid(network, subject.roles[conv.in[0]], input.spread, input.histograms, 8);
    RoundedWeights rounded =
        roundWeights(conv, {grid.scale, 255}, 8, subject.statistics[index].moments);
    weights[index] = [narrow = withWeights(conv, rounded, grid.scale)](const RealTensor &x) {
      return evaluate(narrow, {&x});
    };
    Layer round{Kind::Round,           {}, {}, grid.scale, grid.zero, double(grid.levels.lo),
                double(grid.levels.hi)};
    Layer restore{Kind::Affine, {}, {}, grid.scale, grid.scale};
    for (size_t c = 0; c < grid.scale.size(); ++c)
      restore.offset[c] *= -forChannel(grid.zero, int64_t(c));
    if (!lowered[conv.in[0]].exact)
      activations[index] = [round, restore, &conv](const RealTensor &x) {
        RealTensor levels = evaluate(round, {&x}), coarse = evaluate(restore, {&levels});
        return evaluate(conv, {&coarse});
      };
    products += productsOf(conv, conv.shape);
  }
  return {run, products, noiseOf(network, reference, weights),
          noiseOf(network, reference, activations)};
}

class Planner {
public:
  Planner(std::vector<Sensitivity> runs, std::vector<Width> widths)
      : runs(std::move(runs)), widths(std::move(widths)) {}

  double noise() const {
    double total = 0;
    for (const Sensitivity &run : runs)
      total += run.noiseAt(widths[run.layers[0]]);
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
  /// Makes the change of one run that has the greatest positive merit, if there is one.
  bool change(const std::function<double(double noise, double products)> &merit) {
    double best = 0;
    std::pair<const Sensitivity *, Width> choice;
    for (const Sensitivity &run : runs)
      for (Width width : {Width{8, 8}, {8, 16}, {16, 8}, {16, 16}}) {
        Width now = widths[run.layers[0]];
        double score = merit(run.noiseAt(width) - run.noiseAt(now),
                             run.products * (width.limbs() - now.limbs()));
        if (score > best) {
          best = score;
          choice = {&run, width};
        }
      }
    if (best > 0)
      for (int layer : choice.first->layers)
        widths[layer] = choice.second;
    return best > 0;
  }

  std::vector<Sensitivity> runs;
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

  size_t count = std::ranges::count_if(layers, &Layer::hasLearnedWeights), seen = 0;
  std::vector<std::vector<int>> runs(std::min(count, kMostRuns));
  for (int index = 0; index < std::ssize(layers); ++index)
    if (layers[index].hasLearnedWeights())
      runs[seen++ * runs.size() / count].push_back(index);
  std::vector<Sensitivity> sensitivities;
  for (const std::vector<int> &run : runs) {
    sensitivities.push_back(sensitivityOf(subject, reference, latest.quantised.layers, run));
    progress("choosing bits", sensitivities.size(), runs.size());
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
