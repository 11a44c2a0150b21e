// Evaluates a bundle's straight-line size programs in checked arithmetic. Internal.
#pragma once

#include "runtime/core/Bundle_generated.h"
#include "runtime/core/Tensor.h"

#include <map>
#include <optional>
#include <span>
#include <vector>

namespace waiops {

/// Empty where a value passed 64 bits or divided by zero, or depends on one that did.
using CheckedSize = std::optional<int64_t>;

/// A crop's fixed height: a Constant whose `left` is 1. A band may replace it with fewer rows.
inline fb::Expression fixedHeight(int64_t rows) { return {rows, 1, 0, fb::Operation::Constant}; }
inline bool isFixedHeight(const fb::Expression &step) {
  return step.operation() == fb::Operation::Constant && step.left() == 1;
}

/// From a fixed height to the rows that a band has of it.
using BandHeights = std::map<int64_t, int64_t>;

struct ExpressionArguments {
  std::span<const Shape> inputs; ///< State inputs counted.
  std::span<const int64_t> scalars;
  int64_t computeUnits = 1;
  BandHeights bandHeights;
};

/// One value for each step. A step that names an absent input or scalar has no value, so with no
/// arguments only the constant steps have one.
std::vector<CheckedSize> evaluateExpressions(std::span<const fb::Expression> steps,
                                             const ExpressionArguments &arguments);

} // namespace waiops
