// The waiops dialect: its type, its attributes and the operations that frame a graph. Internal.
#pragma once

#include "dialect/ops/Interval.h"

#include <mlir/Bytecode/BytecodeOpInterface.h>
#include <mlir/IR/BuiltinTypes.h>
#include <mlir/IR/Dialect.h>
#include <mlir/IR/OpImplementation.h>
#include <mlir/Interfaces/SideEffectInterfaces.h>

namespace waiops {

// NOLINTNEXTLINE(readability-identifier-naming): LLVM finds it by this name.
inline llvm::hash_code hash_value(Interval interval) {
  return llvm::hash_combine(interval.lo, interval.hi);
}

} // namespace waiops

#include "dialect/ir/Dialect.h.inc"

#define GET_TYPEDEF_CLASSES
#include "dialect/ir/Types.h.inc"

#define GET_ATTRDEF_CLASSES
#include "dialect/ir/Attributes.h.inc"

#define GET_OP_CLASSES
#include "dialect/ir/GraphOps.h.inc"
