// waiops-separate: a kernel for each operator, to tell a fault of fusion from one of an operator.

#include "lowering/passes/Passes.h"
#include "lowering/program/GraphFacts.h"

namespace waiops::lowering {

#define GEN_PASS_DEF_SEPARATE
#include "lowering/passes/Passes.h.inc"

namespace {

struct Separate : impl::SeparateBase<Separate> {
  void runOnOperation() override {
    mlir::Builder builder(getOperation());
    for (ir::GraphOp graph : getOperation().getOps<ir::GraphOp>()) {
      int64_t count = 0;
      for (mlir::Operation *op : liveOperatorsOf(graph)) {
        op->setAttr(attr::kKernel, builder.getI64IntegerAttr(count++));
        op->setAttr(attr::kStored, builder.getUnitAttr());
      }
    }
  }
};

} // namespace
} // namespace waiops::lowering
