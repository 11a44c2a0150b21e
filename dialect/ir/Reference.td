// What docs/operators.md is generated from.

include "dialect/ir/GraphOps.td"
include "dialect/ir/Operators.td"
