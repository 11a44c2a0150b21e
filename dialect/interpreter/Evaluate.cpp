#include "dialect/interpreter/Machine.h"

namespace waiops {
namespace {

/// Loading proved that no step leaves 64 bits, so none is checked.
struct PlainMachine : Machine<PlainMachine, int64_t> {
  using Machine::Machine;

  static int64_t literal(int64_t number) { return number; }
};

static_assert(ops::Evaluator<PlainMachine>);

/// Concat's rule reads every operand for each element, which takes too long past this many.
constexpr size_t kMostOperandsByRule = 16;

void copyChannels(const Invocation &call) {
  int64_t first = 0;
  for (const Array *operand : call.operands) {
    forEachElement(operand->shape(), [&](int64_t channel, int64_t row, int64_t column) {
      call.results[0].at(first + channel, row, column) = operand->at(channel, row, column);
    });
    first += operand->shape().channels;
  }
}

} // namespace

void evaluate(const ops::Operator &op, const Invocation &call) {
  if (std::holds_alternative<ops::Concat>(op) && call.operands.size() > kMostOperandsByRule)
    return copyChannels(call);
  std::visit([&](const auto &rules) { PlainMachine(call).run(rules); }, op);
}

} // namespace waiops
