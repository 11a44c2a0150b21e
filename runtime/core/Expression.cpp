#include "runtime/core/Expression.h"

#include <algorithm>
#include <limits>

namespace waiops {
namespace {

using fb::Operation;

/// Wide enough for any one operation on two 64-bit values.
using Exact = __int128;

Exact floorDivide(Exact a, Exact b) { return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0); }

std::optional<Exact> apply(Operation operation, Exact a, Exact b) {
  switch (operation) {
  case Operation::Add:
    return a + b;
  case Operation::Subtract:
    return a - b;
  case Operation::Multiply:
    return a * b;
  case Operation::FloorDivide:
    return b == 0 ? std::nullopt : std::optional(floorDivide(a, b));
  case Operation::Modulo:
    return b == 0 ? std::nullopt : std::optional(a - floorDivide(a, b) * b);
  case Operation::Minimum:
    return std::min(a, b);
  case Operation::Maximum:
    return std::max(a, b);
  case Operation::Less:
    return a < b;
  case Operation::Equal:
    return a == b;
  default:
    return std::nullopt;
  }
}

CheckedSize evaluate(const fb::Expression &step, std::span<const CheckedSize> earlier,
                     const ExpressionArguments &arguments) {
  auto number = static_cast<uint64_t>(step.value());
  switch (step.operation()) {
  case Operation::Constant:
    if (isFixedHeight(step))
      if (auto band = arguments.bandHeights.find(step.value()); band != arguments.bandHeights.end())
        return band->second;
    return step.value();
  case Operation::InputHeight:
    return number < arguments.inputs.size() ? arguments.inputs[number].height : CheckedSize();
  case Operation::InputWidth:
    return number < arguments.inputs.size() ? arguments.inputs[number].width : CheckedSize();
  case Operation::Scalar:
    return number < arguments.scalars.size() ? arguments.scalars[number] : CheckedSize();
  case Operation::ComputeUnits:
    return arguments.computeUnits;
  default:
    break;
  }
  CheckedSize left = earlier[step.left()], right = earlier[step.right()];
  if (!left || !right)
    return std::nullopt;
  std::optional<Exact> result = apply(step.operation(), *left, *right);
  using Limits = std::numeric_limits<int64_t>;
  if (!result || *result < Limits::min() || *result > Limits::max())
    return std::nullopt;
  return static_cast<int64_t>(*result);
}

} // namespace

std::vector<CheckedSize> evaluateExpressions(std::span<const fb::Expression> steps,
                                             const ExpressionArguments &arguments) {
  std::vector<CheckedSize> values;
  values.reserve(steps.size());
  for (const fb::Expression &step : steps)
    values.push_back(evaluate(step, values, arguments));
  return values;
}

} // namespace waiops
