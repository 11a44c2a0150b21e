#include "dialect/check/Refusal.h"
#include "dialect/interpreter/Machine.h"
#include "dialect/ops/Checked.h"

namespace waiops {
namespace {

using ops::Checked;

/// Keeps the first fault, and goes on with values that are harmless.
class CheckingMachine : public Machine<CheckingMachine, Checked> {
public:
  CheckingMachine(const Invocation &call, const DerivedBounds &bounds)
      : Machine(call), bounds(bounds) {}

  Status verdict() const {
    if (inexact)
      return Failure{Code::Internal, "a step has no exact result in 64 bits"};
    return fault ? Failure{Code::Internal, *fault} : ok();
  }

  Checked literal(int64_t number) { return {number, inexact}; }

  void startChannel(int64_t number) { channel = number; }
  Checked finish(Checked element) { return hold("the element", element, bounds.result[channel]); }
  Checked working(Checked x) { return hold("the working value", x, bounds.working[channel]); }
  Checked product(Checked x) { return hold("the product", x, bounds.products[channel]); }
  Checked within(Checked x, Interval promised) { return hold("the value", x, promised); }

  Checked isqrt(Checked x) { return Machine::isqrt(hold("the square", x, ops::kNonNegative)); }
  Checked lookup(const ops::Constants &list, Checked index) {
    return Machine::lookup(list, hold("the index", index, {0, list.size() - 1}));
  }
  Checked load(const Array &array, int64_t fromChannel, int64_t row, int64_t column) {
    if (array.holds(fromChannel, row, column)) [[likely]]
      return Machine::load(array, fromChannel, row, column);
    return fail(0, "a read at (", fromChannel, ", ", row, ", ", column, ") is outside its tensor");
  }

private:
  Checked hold(const char *what, Checked x, const Interval &interval) {
    if (interval.contains(int64_t(x))) [[likely]]
      return x;
    return outside(what, int64_t(x), interval);
  }

  [[gnu::cold, gnu::noinline]] Checked outside(const char *what, int64_t x, Interval interval) {
    return fail(interval.lo, what, " ", x, " is outside ", describe(interval));
  }

  template <class... Parts>
  [[gnu::cold, gnu::noinline]] Checked fail(int64_t instead, const Parts &...parts) {
    if (!fault)
      fault = joinText("in channel ", channel, ", ", parts...);
    return literal(instead);
  }

  const DerivedBounds &bounds;
  int64_t channel = 0;
  bool inexact = false;
  std::optional<std::string> fault;
};

static_assert(ops::Evaluator<CheckingMachine>);

} // namespace

Status evaluateChecked(const ops::Operator &op, const Invocation &call,
                       const DerivedBounds &bounds) {
  CheckingMachine machine(call, bounds);
  std::visit([&](const auto &rules) { machine.run(rules); }, op);
  return machine.verdict();
}

} // namespace waiops
