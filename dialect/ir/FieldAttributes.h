// An operator's fields as attributes, and back. Internal.
#pragma once

#include "dialect/ops/Operator.h"
#include "runtime/core/Status.h"

#include <mlir/IR/Operation.h>

namespace waiops::ir {

/// The fields that are not at their defaults. Each stored list is copied, in its narrowest width,
/// to a `dense_resource` whose name is `resourcePrefix` and then the field's.
llvm::SmallVector<mlir::NamedAttribute> attributesOf(mlir::MLIRContext &context,
                                                     const ops::Operator &rules,
                                                     llvm::StringRef resourcePrefix);

/// The operator with its fields set, but neither checked nor connected. Lists are views of the
/// attributes.
Result<ops::Operator> readFields(mlir::Operation *op);

} // namespace waiops::ir
