// The interpreter's loops, and the evaluator that they hand to an operator's meaning. Internal to
// dialect/interpreter.
#pragma once

#include "dialect/interpreter/Evaluate.h"
#include "dialect/ops/Integers.h"

namespace waiops {

/// `Self` gives `literal`, and may hide the promises and the other members that check nothing.
template <class Self, class Number> class Machine : public ops::Integers<Self, Number> {
public:
  explicit Machine(const Invocation &call) : call(call) {}

  template <class Op> void run(const Op &op) {
    if constexpr (ops::HasStatistics<Op>)
      for (int k = 0; k < op.statistics(); ++k)
        statistics.push_back(gather(op, k));

    for (int number = 0; number < Op::kArity.results; ++number) {
      Array &result = call.results[number];
      forEachElement(result.shape(), [&](int64_t channel, int64_t row, int64_t column) {
        self().startChannel(channel);
        Number value = op.element(self(), number, point(channel, row, column));
        result.at(channel, row, column) = int64_t(self().finish(value));
      });
    }
  }

  template <class Body> Number fold(ops::Fold kind, Number count, Body body) {
    Number total = body(self().literal(0));
    for (int64_t index = 1; index < int64_t(count); ++index)
      total = combine(kind, total, body(self().literal(index)));
    return total;
  }

  Number read(int operand, const ops::Point<Self> &at) {
    return self().load(*call.operands[operand], int64_t(at.channel), int64_t(at.row),
                       int64_t(at.column));
  }
  Number statistic(int k, Number channel, Number column) {
    return self().load(statistics[k], int64_t(channel), 0, int64_t(column));
  }
  Number height(int operand) { return self().literal(call.operands[operand]->shape().height); }
  Number width(int operand) { return self().literal(call.operands[operand]->shape().width); }
  Number scalar(int index) { return self().literal(call.scalars[index]); }

  Number load(const Array &array, int64_t channel, int64_t row, int64_t column) {
    return self().literal(array.at(channel, row, column));
  }
  Number working(Number x) { return x; }
  Number product(Number x) { return x; }
  void startChannel(int64_t) {}
  Number finish(Number element) { return element; }

private:
  using ops::Integers<Self, Number>::self;

  auto point(int64_t channel, int64_t row, int64_t column) {
    return ops::Point<Self>{self().literal(channel), self().literal(row), self().literal(column)};
  }

  Number combine(ops::Fold kind, Number x, Number y) {
    if (kind == ops::Fold::Sum)
      return self().working(x + y);
    return kind == ops::Fold::Min ? this->min(x, y) : this->max(x, y);
  }

  /// Statistic number `k`, folded over the positions of the first operand.
  template <class Op> Array gather(const Op &op, int k) {
    const Shape &shape = call.operands[0]->shape();
    Array totals(Shape{shape.channels, 1, op.statisticWidth()});
    forEachElement(shape, [&](int64_t channel, int64_t row, int64_t column) {
      self().startChannel(channel);
      for (int64_t entry = 0; entry < op.statisticWidth(); ++entry) {
        int64_t &total = totals.at(channel, 0, entry);
        Number term = op.term(self(), k, point(channel, row, column), self().literal(entry));
        bool first = row == 0 && column == 0;
        total = int64_t(first ? term : combine(op.statisticFold(k), self().literal(total), term));
      }
    });
    return totals;
  }

  Invocation call;
  std::vector<Array> statistics;
};

} // namespace waiops
