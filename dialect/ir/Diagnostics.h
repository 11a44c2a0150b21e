// Refusals as MLIR diagnostics, and back: a fault has one code, whoever finds it. Internal.
#pragma once

#include "runtime/core/Status.h"

#include <mlir/IR/Diagnostics.h>

namespace waiops::ir {

/// Emits a failure as an error of `op`: "CODE: message".
mlir::LogicalResult report(mlir::Operation *op, const Status &status);

/// What `report` was given. Any other diagnostic says that the text is malformed.
Failure failureOf(mlir::Diagnostic &diagnostic);

} // namespace waiops::ir
