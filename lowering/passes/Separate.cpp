// waiops-separate: a kernel for each operator, to tell a fault of fusion from one of an operator.

#include "lowering/passes/GraphFacts.h"
#include "lowering/passes/Unoptimised.h"

namespace waiops::lowering {
namespace {

void separate(ir::GraphOp graph) {
  llvm::DenseSet<mlir::Operation *> live;
  for (mlir::Value result : resultsOf(graph))
    live.insert(result.getDefiningOp());
  for (mlir::Operation &op : llvm::reverse(operatorsOf(graph)))
    if (live.contains(&op))
      for (mlir::Value operand : dataOperandsOf(&op))
        live.insert(operand.getDefiningOp());

  mlir::Builder builder(graph);
  int64_t count = 0;
  for (mlir::Operation &op : operatorsOf(graph))
    if (live.contains(&op)) {
      op.setAttr(attr::kKernel, builder.getI64IntegerAttr(count++));
      op.setAttr(attr::kStored, builder.getUnitAttr());
    }
}

struct Separate : mlir::PassWrapper<Separate, mlir::OperationPass<mlir::ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(Separate)

  llvm::StringRef getArgument() const override { return "waiops-separate"; }
  llvm::StringRef getDescription() const override {
    return "Give each operator a kernel of its own, in place of waiops-fuse";
  }

  void runOnOperation() override {
    for (ir::GraphOp graph : getOperation().getOps<ir::GraphOp>())
      separate(graph);
  }
};

} // namespace

std::unique_ptr<mlir::Pass> createSeparate() { return std::make_unique<Separate>(); }

} // namespace waiops::lowering
