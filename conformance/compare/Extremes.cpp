// Chooses results of one sum whose windows do not overlap, pulls each toward an end of its bound,
// and carries the pulls back to the inputs as a gradient. Through moves and monotonic steps that
// reaches the bound itself. Through other sums it can only push toward it.

#include "conformance/compare/Extremes.h"

#include "dialect/interpreter/Evaluate.h"

#include <cmath>
#include <tuple>

namespace waiops::compare {
namespace {

using ops::Columns;
using ops::Rows;

struct Site {
  int64_t channel, row, column;
};

int64_t indexOf(const Shape &shape, Site site) {
  return (site.channel * shape.height + site.row) * shape.width + site.column;
}

double magnitudeOf(int64_t value) { return std::abs(double(value)); }
bool topIsFurther(Interval bound) { return magnitudeOf(bound.hi) >= magnitudeOf(bound.lo); }

const ops::Convolution *convolutionOf(const Node &node) {
  if (const auto *conv = std::get_if<ops::Conv>(&node.op))
    return conv;
  return std::get_if<ops::ConvTranspose>(&node.op);
}

bool hasWeights(const Node &node) {
  return convolutionOf(node) || std::holds_alternative<ops::FullyConnected>(node.op);
}

bool isSum(const Node &node) {
  if (const auto *reduce = std::get_if<ops::Reduce>(&node.op))
    return reduce->kind == ops::Reduce::Kind::Sum;
  return accessOf(node.op) == ops::Access::Contraction ||
         accessOf(node.op) == ops::Access::Reduction;
}

class Puller {
public:
  Puller(const Listing &listing, std::span<const Shape> shapes, std::span<const int64_t> scalars)
      : listing(listing), shapes(shapes), scalars(scalars), pulls(shapes.size()) {}

  std::vector<Pull> run(size_t turn) && {
    std::vector<size_t> sums;
    for (size_t index = 0; index < listing.nodes.size(); ++index)
      if (isSum(listing.nodes[index]))
        sums.push_back(index);
    if (!sums.empty()) {
      size_t target = sums[turn % sums.size()];
      aim(listing.nodes[target]);
      for (size_t index = target; index-- > 0;)
        carryBack(listing.nodes[index]);
    }
    pulls.resize(listing.inputs.size());
    return std::move(pulls);
  }

private:
  Interval boundOf(int tensor, int64_t channel) const {
    return boundAt(listing.tensors[tensor].bounds, channel);
  }

  Pull &pullOn(int tensor) {
    pulls[tensor].resize(shapes[tensor].elements());
    return pulls[tensor];
  }

  void pullAwayFromZero(int tensor) {
    Pull &pull = pullOn(tensor);
    forEachElement(shapes[tensor], [&](int64_t channel, int64_t row, int64_t column) {
      pull[indexOf(shapes[tensor], {channel, row, column})] =
          topIsFurther(boundOf(tensor, channel)) ? 1 : -1;
    });
  }

  std::vector<Array> evaluateOn(const Node &node, const std::vector<Array> &operands,
                                const Shape &shape) const {
    std::vector<const Array *> pointers;
    for (const Array &operand : operands)
      pointers.push_back(&operand);
    std::vector<Array> results(node.out.size(), Array(shape));
    evaluate(node.op, {pointers, scalars, results});
    return results;
  }

  /// Those of a fully_connected: a constant's own, or else the ends that they are pulled to.
  void chooseMatrix(const Node &node) {
    if (convolutionOf(node))
      return;
    int weights = node.operands[1];
    for (const Node &source : listing.nodes)
      if (source.firstResult == weights && source.operands.empty()) {
        matrix = evaluateOn(source, {}, shapes[weights])[0];
        return;
      }
    pullAwayFromZero(weights);
    matrix = Array(shapes[weights]);
    forEachElement(shapes[weights], [&](int64_t channel, int64_t row, int64_t column) {
      Interval bound = boundOf(weights, channel);
      matrix.at(channel, row, column) = topIsFurther(bound) ? bound.hi : bound.lo;
    });
  }

  /// Calls `visit(source, weight)` for each product in one result of a sum with weights.
  template <class Visit> void forEachTerm(const Node &node, Site at, Visit visit) const {
    const Shape &x = shapes[node.operands[0]];
    const ops::Convolution *conv = convolutionOf(node);
    if (!conv) {
      bool transposed = std::get<ops::FullyConnected>(node.op).transposeWeights;
      for (int64_t input = 0; input < x.channels; ++input)
        visit(Site{input, at.row, at.column}, double(transposed ? matrix.at(input, 0, at.channel)
                                                                : matrix.at(at.channel, 0, input)));
      return;
    }
    bool transposed = std::holds_alternative<ops::ConvTranspose>(node.op);
    auto source = [&](ops::Axis axis, int64_t position, int64_t tap) -> int64_t {
      int64_t shift = tap * conv->dilation[axis] - conv->pad[axis], stride = conv->stride[axis];
      if (!transposed)
        return position * stride + shift;
      return (position - shift) % stride == 0 ? (position - shift) / stride : -1;
    };
    int64_t inputs = conv->inputsPerGroup(), outputs = conv->outputsPerGroup();
    int64_t firstInput = at.channel / outputs * inputs;
    for (int64_t tap = 0; tap < conv->taps(); ++tap) {
      int64_t row = source(Rows, at.row, tap / conv->kernel[Columns]);
      int64_t column = source(Columns, at.column, tap % conv->kernel[Columns]);
      if (row < 0 || row >= x.height || column < 0 || column >= x.width)
        continue;
      for (int64_t input = 0; input < inputs; ++input) {
        int64_t filter = transposed ? (firstInput + input) * outputs + at.channel % outputs
                                    : at.channel * inputs + input;
        visit(Site{firstInput + input, row, column},
              double(conv->weights[filter * conv->taps() + tap]));
      }
    }
  }

  struct Goal {
    int64_t channel;
    double direction, magnitude;
  };

  /// How far toward its goal the result at one position can go, less its bias.
  double reachOf(const Node &node, Goal goal, int64_t row, int64_t column) const {
    double reach = 0;
    forEachTerm(node, {goal.channel, row, column}, [&](Site source, double weight) {
      Interval bound = boundOf(node.operands[0], source.channel);
      weight *= goal.direction;
      reach += std::max({0.0, weight * double(bound.lo), weight * double(bound.hi)});
    });
    return reach;
  }

  /// The middle of the result meets the least padding, and has every phase of a transposed sum.
  double bestReachOf(const Node &node, Goal goal) const {
    const Shape &shape = shapes[node.firstResult];
    const auto *transposed = std::get_if<ops::ConvTranspose>(&node.op);
    int64_t rows = std::min(shape.height, transposed ? transposed->stride[Rows] : 1);
    int64_t columns = std::min(shape.width, transposed ? transposed->stride[Columns] : 1);
    double best = 0;
    for (int64_t row = 0; row < rows; ++row)
      for (int64_t column = 0; column < columns; ++column)
        best = std::max(best, reachOf(node, goal, (shape.height - rows) / 2 + row,
                                      (shape.width - columns) / 2 + column));
    return best;
  }

  /// Both ends of every channel's bound, the largest first, as there may be room for only a few.
  std::vector<Goal> goalsOf(const Node &node) const {
    std::vector<Goal> goals;
    for (int64_t channel = 0; channel < shapes[node.firstResult].channels; ++channel) {
      Interval bound = boundOf(node.firstResult, channel);
      goals.insert(goals.end(), {{channel, 1, double(bound.hi)}, {channel, -1, -double(bound.lo)}});
    }
    std::ranges::sort(goals, {}, [](const Goal &goal) {
      return std::tuple(-goal.magnitude, goal.channel, goal.direction);
    });
    return goals;
  }

  void aim(const Node &node) {
    if (!hasWeights(node)) {
      for (int operand : node.operands)
        pullAwayFromZero(operand);
      return;
    }
    chooseMatrix(node);
    if (node.operands.size() == 3)
      pullAwayFromZero(node.operands[2]);
    const Shape &shape = shapes[node.firstResult], &x = shapes[node.operands[0]];
    Pull &pull = pullOn(node.operands[0]);
    std::vector<Goal> goals = goalsOf(node);
    size_t met = 0;
    double wanted = bestReachOf(node, goals[0]);
    for (int64_t position = 0; position < shape.height * shape.width; ++position) {
      Goal goal = goals[met % goals.size()];
      Site site{goal.channel, position / shape.width, position % shape.width};
      bool free = true;
      forEachTerm(node, site, [&](Site source, double weight) {
        free = free && pull[indexOf(x, source)] * weight * goal.direction >= 0;
      });
      if (!free || reachOf(node, goal, site.row, site.column) < wanted)
        continue;
      forEachTerm(node, site, [&](Site source, double weight) {
        pull[indexOf(x, source)] += weight * goal.direction;
      });
      wanted = bestReachOf(node, goals[++met % goals.size()]);
    }
  }

  /// Calls `visit(result, site, pull)` for each element of a node's results that is pulled.
  template <class Visit> void forEachPull(const Node &node, Visit visit) const {
    const Shape &shape = shapes[node.firstResult];
    for (size_t result = 0; result < node.out.size(); ++result)
      if (const Pull &pull = pulls[node.firstResult + result]; !pull.empty())
        forEachElement(shape, [&](int64_t channel, int64_t row, int64_t column) {
          if (Site site{channel, row, column}; pull[indexOf(shape, site)] != 0)
            visit(result, site, pull[indexOf(shape, site)]);
        });
  }

  void carryBack(const Node &node) {
    std::span<Pull> results = std::span(pulls).subspan(node.firstResult, node.out.size());
    if (node.operands.empty() || std::ranges::all_of(results, &Pull::empty))
      return;
    if (hasWeights(node))
      throughWeights(node);
    else if (accessOf(node.op) == ops::Access::Gather || std::holds_alternative<ops::Take>(node.op))
      throughMove(node);
    else if (accessOf(node.op) == ops::Access::Pointwise)
      throughSlopes(node);
    for (Pull &pull : results)
      pull = Pull();
  }

  void throughWeights(const Node &node) {
    chooseMatrix(node);
    Pull &pull = pullOn(node.operands[0]);
    forEachPull(node, [&](size_t, Site site, double amount) {
      forEachTerm(node, site, [&](Site source, double weight) {
        pull[indexOf(shapes[node.operands[0]], source)] += amount * weight;
      });
    });
  }

  /// Moving labels instead of values shows where each element comes from.
  void throughMove(const Node &node) {
    constexpr int64_t kOperandStep = int64_t{1} << 40;
    std::vector<Array> labels;
    for (int operand : node.operands) {
      Array &array = labels.emplace_back(shapes[operand]);
      forEachElement(array.shape(), [&](int64_t channel, int64_t row, int64_t column) {
        array.at(channel, row, column) =
            std::ssize(labels) * kOperandStep + indexOf(array.shape(), {channel, row, column});
      });
    }
    std::vector<Array> moved = evaluateOn(node, labels, shapes[node.firstResult]);
    forEachPull(node, [&](size_t result, Site site, double amount) {
      int64_t label = moved[result].at(site.channel, site.row, site.column);
      int64_t operand = label / kOperandStep - 1, index = label % kOperandStep;
      // Anything else is padding.
      if (operand >= 0 && operand < std::ssize(labels) &&
          index < labels[operand].shape().elements())
        pullOn(node.operands[operand])[index] += amount;
    });
  }

  /// Takes each operand's slope from one end of its bound to the other, the rest at their tops.
  void throughSlopes(const Node &node) {
    const Shape &shape = shapes[node.firstResult];
    Shape pixel{shape.channels, 1, 1};
    auto resultWithLow = [&](int low) {
      std::vector<Array> ends(node.operands.size(), Array(pixel));
      for (size_t operand = 0; operand < ends.size(); ++operand)
        for (int64_t channel = 0; channel < shape.channels; ++channel) {
          Interval bound = boundOf(node.operands[operand], channel);
          ends[operand].at(channel, 0, 0) = node.operands[operand] == low ? bound.lo : bound.hi;
        }
      return evaluateOn(node, ends, pixel)[0];
    };
    Array top = resultWithLow(-1);
    for (int operand : node.operands) {
      Array bottom = resultWithLow(operand);
      Pull &pull = pullOn(operand);
      forEachPull(node, [&](size_t, Site site, double amount) {
        Interval bound = boundOf(operand, site.channel);
        double rise = double(top.at(site.channel, 0, 0)) - double(bottom.at(site.channel, 0, 0));
        pull[indexOf(shape, site)] +=
            amount * rise / std::max(1.0, double(bound.hi) - double(bound.lo));
      });
    }
  }

  const Listing &listing;
  std::span<const Shape> shapes;
  std::span<const int64_t> scalars;
  std::vector<Pull> pulls;
  Array matrix; ///< The weights of the fully_connected in hand.
};

} // namespace

std::vector<Pull> pullsToBound(const Listing &listing, std::span<const Shape> shapes,
                               std::span<const int64_t> scalars, size_t turn) {
  return Puller(listing, shapes, scalars).run(turn);
}

} // namespace waiops::compare
