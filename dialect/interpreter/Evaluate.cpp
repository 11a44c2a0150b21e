#include "dialect/interpreter/Machine.h"

namespace waiops {
namespace {

/// Loading proved that no step leaves 64 bits, so none is checked.
struct PlainMachine : Machine<PlainMachine, int64_t> {
  using Machine::Machine;

  static int64_t literal(int64_t number) { return number; }
};

static_assert(ops::Evaluator<PlainMachine>);

} // namespace

void evaluate(const ops::Operator &op, const Invocation &call) {
  std::visit([&](const auto &rules) { PlainMachine(call).run(rules); }, op);
}

} // namespace waiops
