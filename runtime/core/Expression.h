// Evaluates a bundle's straight-line size programs in checked arithmetic. Internal.
#pragma once

#include "runtime/core/Bundle_generated.h"
#include "runtime/core/Tensor.h"

#include <optional>
#include <span>
#include <vector>

namespace waiops {

/// Empty where a value passed 64 bits or divided by zero, or depends on one that did.
using CheckedSize = std::optional<int64_t>;

struct ExpressionArguments {
  std::span<const Shape> inputs; ///< State inputs counted.
  std::span<const int64_t> scalars;
  int64_t computeUnits = 1;
};

/// One value for each step. A step that names an absent input or scalar has no value, so with no
/// arguments only the constant steps have one.
std::vector<CheckedSize> evaluateExpressions(std::span<const fb::Expression> steps,
                                             const ExpressionArguments &arguments);

} // namespace waiops
