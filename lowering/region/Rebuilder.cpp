#include "lowering/region/Rebuilder.h"

#include "lowering/region/Scalars.h"

#include <mlir/Dialect/SCF/IR/SCF.h>

namespace waiops::lowering {

namespace scf = mlir::scf;

void Rebuilder::run() {
  mlir::Block &old = region.front(), &fresh = region.emplaceBlock();
  for (mlir::Value argument : old.getArguments())
    bind(argument, fresh.addArgument(builder.getI32Type(), location));
  copy(old, fresh, {});
  old.erase();
  eraseDeadCode(fresh);
}

void Rebuilder::copy(mlir::Block &old, mlir::Block &fresh, mlir::TypeRange yielded) {
  mlir::OpBuilder::InsertionGuard guard(builder);
  builder.setInsertionPointToEnd(&fresh);
  for (mlir::Operation &op : old) {
    if (mlir::isa<scf::YieldOp>(op))
      scf::YieldOp::create(builder, location, valuesOf(op.getOperand(0), yielded));
    else if (mlir::isa<scf::ForOp>(op))
      copyLoop(&op);
    else if (mlir::isa<scf::IfOp>(op))
      copyBranch(&op);
    else
      rewrite(&op);
  }
}

void Rebuilder::copyLoop(mlir::Operation *op) {
  auto loop = mlir::cast<scf::ForOp>(op);
  auto word = [&](mlir::Value old) { return valuesOf(old, builder.getI32Type()).front(); };
  Types types = typesOf(loop.getRegionIterArg(0));
  mlir::Value begin = word(loop.getLowerBound()), end = word(loop.getUpperBound());
  mlir::Value step = word(loop.getStep());
  auto fresh = scf::ForOp::create(builder, location, begin, end, step,
                                  valuesOf(loop.getInitArgs()[0], types));
  fresh->setDiscardableAttrs(loop->getDiscardableAttrDictionary());
  bind(loop.getInductionVar(), fresh.getInductionVar());
  bind(loop.getRegionIterArg(0), fresh.getRegionIterArgs());
  copy(*loop.getBody(), *fresh.getBody(), types);
  bind(loop.getResult(0), fresh.getResults());
}

void Rebuilder::copyBranch(mlir::Operation *op) {
  auto branch = mlir::cast<scf::IfOp>(op);
  Types types = typesOf(branch.getResult(0));
  mlir::Value condition = valuesOf(branch.getCondition(), builder.getI1Type()).front();
  auto fresh = scf::IfOp::create(builder, location, types, condition, true);
  copy(*branch.thenBlock(), *fresh.thenBlock(), types);
  copy(*branch.elseBlock(), *fresh.elseBlock(), types);
  bind(branch.getResult(0), fresh.getResults());
}

} // namespace waiops::lowering
