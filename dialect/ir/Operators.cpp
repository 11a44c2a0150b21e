#include "dialect/ir/Operators.h"

#include <mlir/IR/Builders.h>

#define GET_OP_CLASSES
#include "dialect/ir/Operators.cpp.inc"

void waiops::ir::WaiopsDialect::registerOperators() {
  addOperations<
#define GET_OP_LIST
#include "dialect/ir/Operators.cpp.inc"
      >();
}
