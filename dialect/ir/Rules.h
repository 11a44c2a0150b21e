// From verified IR to the rules in dialect/ops, and to the certificate. Internal.
#pragma once

#include "dialect/ir/Dialect.h"
#include "dialect/ir/OperatorTrait.h"
#include "dialect/ops/Operator.h"

namespace waiops::ir {

/// Of an operation for which isOperator holds. Its lists are views of what the context owns.
ops::Operator rulesOf(mlir::Operation *op);

int64_t channelsOf(mlir::Value tensor);

/// One interval for each channel; none before the graph is certified.
std::vector<Interval> boundsOf(mlir::Value tensor);

/// What an evaluator's promises stand for, over all channels.
struct WorkingValues {
  Interval working;  ///< The hull of 0, the bounds, the working values and the constants.
  Interval products; ///< The hull of 0 and the products (SPEC §3).
};

/// Of a certified operator. It runs the bound rule, which for a convolution visits every weight.
WorkingValues workingValuesOf(mlir::Operation *op);

/// The K of the site op:K, which an operator keeps through any rewriting of a certified graph.
std::optional<int64_t> indexOf(mlir::Operation *op);

} // namespace waiops::ir
