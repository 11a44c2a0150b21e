// Between a waiops.graph and the same graph as plain data. Internal.
#pragma once

#include "dialect/check/Listing.h"
#include "dialect/ir/Dialect.h"
#include "runtime/core/Status.h"

#include <mlir/IR/BuiltinOps.h>

namespace waiops::ir {

/// A module with one graph, from a certified listing. The constants are copied.
mlir::OwningOpRef<mlir::ModuleOp> buildModule(mlir::MLIRContext &context, const Listing &listing);

/// Gives the operators of the graph that `listing` was read from their bounds, `positions` and
/// `index`, once it is certified.
void recordCertificate(GraphOp graph, const Listing &listing);

/// Reads a verified graph, with every name resolved and whatever bounds its types have. A tensor
/// that has no name is given one. It fails if the graph holds anything but operators.
Result<Listing> listingOf(GraphOp graph);

/// Only `maxElements`, `inputs`, `scalars` and `meta`. A state's `next` is the state itself.
Listing declarationsOf(GraphOp graph);

} // namespace waiops::ir
