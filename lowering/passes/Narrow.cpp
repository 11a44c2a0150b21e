// waiops-narrow: 32-bit arithmetic wherever it gives the same bits.
//
// A value stays 64 bits wide only if its range passes 32 bits *and* something needs its high word.
// The low word of a sum, a product or a bitwise result depends only on the operands' low words, so
// a chain of those that ends in a narrow value is narrow throughout, whatever happens on the way.
// Memory is always reached through words, so that a back end needs no 64-bit loads.

#include "dialect/ir/KernelOps.h"
#include "lowering/passes/Passes.h"
#include "lowering/region/Ranges.h"
#include "lowering/region/Rebuilder.h"
#include "lowering/region/Steps.h"

#include <mlir/Dialect/SCF/IR/SCF.h>

namespace waiops::lowering {

#define GEN_PASS_DEF_NARROW
#include "lowering/passes/Passes.h.inc"

namespace {

namespace arith = mlir::arith;
namespace scf = mlir::scf;
using mlir::Operation;
using mlir::Value;

/// Decides each value's width.
class Widths {
public:
  Widths(mlir::Block &block, bool keepDataWide) {
    if (keepDataWide)
      block.walk<mlir::WalkOrder::PreOrder>([&](Operation *op) { findData(op); });
    needsHigh = data;
    for (size_t before = ~size_t(0); before != needsHigh.size();) {
      before = needsHigh.size();
      demand(block);
    }
  }

  bool isWide(Value value) { return !fits(value) && needsHigh.contains(value); }
  /// Whether the operation must be carried out in 64 bits, though its result may be narrow.
  bool worksWide(Operation *op) {
    std::optional<Binary> kind = binaryOf(op);
    if (kind && isShift(*kind) && ranges.of(op->getOperand(1)).hull().hi > 31 &&
        *kind != Binary::ShiftRight)
      return true;
    if (kind ? isModular(*kind) : !mlir::isa<arith::CmpIOp>(op))
      return isWide(op->getResult(0));
    // A shift's amount is below 64, so its low word is all of it.
    return !fits(op->getOperand(0)) || (!fits(op->getOperand(1)) && !(kind && isShift(*kind)));
  }

  RangeAnalysis ranges;

private:
  bool fits(Value value) {
    return value.getType().isInteger(1) || (!data.contains(value) && ranges.of(value).fits32());
  }

  /// What depends on an element of a tensor, as opposed to an index.
  void findData(Operation *op) {
    if (auto loop = mlir::dyn_cast<scf::ForOp>(op))
      data.insert_range(loop.getRegionIterArgs());
    if (mlir::isa<ir::ReadOp, scf::ForOp, scf::IfOp>(op) ||
        llvm::any_of(op->getOperands(), [&](Value operand) { return data.contains(operand); }))
      data.insert_range(op->getResults());
  }

  void demand(mlir::Block &block) {
    for (Operation &op : llvm::reverse(block)) {
      if (auto loop = mlir::dyn_cast<scf::ForOp>(op)) {
        Value result = loop.getResult(0), carried = loop.getRegionIterArg(0);
        if (isWide(result) || isWide(carried))
          needsHigh.insert_range(
              mlir::ValueRange{result, carried, loop.getInitArgs()[0], loop.getYieldedValues()[0]});
      } else if (auto branch = mlir::dyn_cast<scf::IfOp>(op)) {
        if (isWide(branch.getResult(0)))
          needsHigh.insert_range(
              mlir::ValueRange{branch.thenYield().getOperand(0), branch.elseYield().getOperand(0)});
      } else if (auto write = mlir::dyn_cast<ir::WriteOp>(op)) {
        if (ir::bufferOf(write.getBuffer()).elementBytes() == 8)
          needsHigh.insert_range(write.getWords());
      } else if (binaryOf(&op) || mlir::isa<arith::CmpIOp, arith::SelectOp, ir::AssumeOp>(op)) {
        if (worksWide(&op))
          needsHigh.insert_range(op.getOperands());
      }
      for (mlir::Region &region : op.getRegions())
        demand(region.front());
    }
  }

  llvm::DenseSet<Value> data, needsHigh;
};

/// Builds the narrowed copy of a block.
class Narrowing : public Rebuilder {
public:
  Narrowing(mlir::Region &region, bool keepDataWide)
      : Rebuilder(region), widths(region.front(), keepDataWide), i32(builder.getI32Type()),
        i64(builder.getI64Type()) {
    region.walk([&](scf::ForOp loop) {
      if (const Range &turns = widths.ranges.of(loop.getUpperBound()); !turns.isKnown())
        loop->setAttr(attr::kMostTurns, builder.getI64IntegerAttr(turns.hull().hi));
    });
  }

private:
  Types typesOf(Value old) override { return {typeOf(old)}; }
  Values valuesOf(Value old, mlir::TypeRange types) override { return {as(types[0], old)}; }
  void bind(Value old, mlir::ValueRange values) override {
    narrowed[old] = old.getDefiningOp() ? cast(values[0], typeOf(old)) : values[0];
  }
  void rewrite(Operation *op) override {
    if (op->getNumResults() == 0)
      rewriteEffect(op);
    else
      bind(op->getResult(0), rewriteValue(op));
  }

  mlir::Type typeOf(Value old) {
    return old.getType().isInteger(1) ? old.getType() : widths.isWide(old) ? i64 : i32;
  }

  Value cast(Value value, mlir::Type type) {
    if (value.getType() == type)
      return value;
    if (auto constant = value.getDefiningOp<arith::ConstantIntOp>())
      return number(constant.value(), type);
    if (type == i64)
      return arith::ExtSIOp::create(builder, location, type, value);
    return arith::TruncIOp::create(builder, location, type, value);
  }
  Value as(mlir::Type type, Value old) { return cast(narrowed.at(old), type); }
  Value number(int64_t value, mlir::Type type) {
    return arith::ConstantIntOp::create(builder, location, type,
                                        type == i32 ? int32_t(value) : value);
  }
  Value binary(Binary kind, Value a, Value b) {
    return createBinary(builder, location, kind, a, b);
  }

  void rewriteEffect(Operation *op) {
    auto write = mlir::dyn_cast<ir::WriteOp>(op);
    if (!write || ir::bufferOf(write.getBuffer()).elementBytes() != 8) {
      inWords(op);
      return;
    }
    Value value = write.getWords().front(), low = as(i32, value), whole = as(i64, value);
    Value high = cast(binary(Binary::ShiftRight, whole, number(32, i64)), i32);
    ir::WriteOp::create(builder, location, write.getBuffer(), mlir::ValueRange{low, high});
  }

  /// A copy of `op` that takes and gives i32.
  Operation *inWords(Operation *op) {
    llvm::SmallVector<Value> operands;
    for (Value operand : op->getOperands()) {
      Value fresh = narrowed.lookup(operand);
      operands.push_back(!fresh ? operand : fresh.getType() == i64 ? cast(fresh, i32) : fresh);
    }
    Operation *copy = builder.clone(*op);
    copy->setOperands(operands);
    for (Value result : copy->getResults())
      result.setType(i32);
    return copy;
  }

  /// One word of a constant, a parameter or an element in memory.
  Value wordOf(Operation *op, bool high) {
    Operation *copy = inWords(op);
    if (auto list = mlir::dyn_cast<ir::PerColumnOp>(copy)) {
      auto words = llvm::map_to_vector(list.getValues(), [&](int64_t value) {
        return int64_t(int32_t(high ? value >> 32 : value));
      });
      if (llvm::all_equal(words))
        return number(words.front(), i32);
      list.setValues(words);
    } else if (high) {
      copy->setAttr("high", builder.getUnitAttr());
      if (copy->hasAttr("range"))
        copy->setAttr("range", Range(Interval::of<int32_t>()).toPairs(builder.getContext()));
    }
    return copy->getResult(0);
  }

  Value rewriteLeaf(Operation *op) {
    Value result = op->getResult(0), low = wordOf(op, false);
    if (!widths.isWide(result) || widths.ranges.of(result).fits32())
      return low;
    Value high = cast(wordOf(op, true), i64);
    Value upper = binary(Binary::ShiftLeft, high, number(32, i64));
    return binary(Binary::Or, upper, arith::ExtUIOp::create(builder, location, i64, low));
  }

  Value rewriteValue(Operation *op) {
    Value result = op->getResult(0);
    mlir::Type type = typeOf(result);
    if (auto constant = mlir::dyn_cast<arith::ConstantIntOp>(op))
      return type.isInteger(1) ? builder.clone(*op)->getResult(0) : number(constant.value(), type);
    if (mlir::isa<ir::AssumeOp>(op))
      return narrowed.at(op->getOperand(0));
    if (auto select = mlir::dyn_cast<arith::SelectOp>(op)) {
      Value ifTrue = as(type, select.getTrueValue()), ifFalse = as(type, select.getFalseValue());
      return arith::SelectOp::create(builder, location, narrowed.at(select.getCondition()), ifTrue,
                                     ifFalse);
    }
    std::optional<Binary> kind = binaryOf(op);
    auto test = mlir::dyn_cast<arith::CmpIOp>(op);
    if (!kind && !test)
      return rewriteLeaf(op);

    mlir::Type working = op->getOperand(0).getType().isInteger(1) ? type
                         : widths.worksWide(op)                   ? i64
                                                                  : i32;
    Value a = as(working, op->getOperand(0)), b = as(working, op->getOperand(1));
    if (!kind)
      return arith::CmpIOp::create(builder, location, test.getPredicate(), a, b);
    if (kind == Binary::ShiftRight && working == i32 &&
        widths.ranges.of(op->getOperand(1)).hull().hi > 31)
      b = binary(Binary::Min, b, number(31, i32));
    return binary(*kind, a, b);
  }

  Widths widths;
  mlir::Type i32, i64;
  llvm::DenseMap<Value, Value> narrowed;
};

struct Narrow : impl::NarrowBase<Narrow> {
  void runOnOperation() override {
    bool wideMode = machineOf(getOperation()).mode == Mode::Wide;
    getOperation().walk<mlir::WalkOrder::PreOrder>([&](ir::KernelOp kernel) {
      bool keepDataWide = wideMode && kernel.getStage() == ir::stage::kCompute;
      for (mlir::Region &region : kernel->getRegions())
        if (!region.empty() && region.getArgument(0).getType().isInteger(64))
          Narrowing(region, keepDataWide).run();
      return mlir::WalkResult::skip();
    });
  }
};

} // namespace
} // namespace waiops::lowering
