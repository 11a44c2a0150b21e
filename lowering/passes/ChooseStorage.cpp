// waiops-choose-storage: the element of each tensor that reaches memory.

#include "lowering/passes/Passes.h"
#include "lowering/program/GraphFacts.h"
#include "lowering/program/Sum.h"

namespace waiops::lowering {

#define GEN_PASS_DEF_CHOOSESTORAGE
#include "lowering/passes/Passes.h.inc"

namespace {

/// Counts 0 in where a tiled sum pads the tensor, so that its loader can copy the stored bytes.
Storage choose(mlir::ValueRange tensors) {
  Interval range = hullOf(tensors.front());
  for (mlir::Value tensor : tensors)
    for (mlir::Operation *user : tensor.getUsers())
      if (auto sum = isTiled(user) ? sumShapeOf(user) : std::nullopt; sum && sum->padded)
        range = hull(range, {});
  return storageFor(range);
}

struct ChooseStorage : impl::ChooseStorageBase<ChooseStorage> {
  void runOnOperation() override {
    mlir::Builder builder(getOperation());
    for (ir::GraphOp graph : getOperation().getOps<ir::GraphOp>()) {
      llvm::SmallVector<int64_t> inputs;
      for (mlir::Value input : blockOf(graph).getArguments()) {
        Storage storage = choose(input);
        inputs.append({storage.bytes, storage.offset});
      }
      graph->setAttr(attr::kStorage, builder.getDenseI64ArrayAttr(inputs));
      for (mlir::Operation &op : operatorsOf(graph))
        if (op.hasAttr(attr::kStored)) {
          Storage storage = choose(op.getResults());
          op.setAttr(attr::kStorage, builder.getDenseI64ArrayAttr({storage.bytes, storage.offset}));
        }
    }
  }
};

} // namespace
} // namespace waiops::lowering
