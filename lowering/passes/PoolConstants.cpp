// waiops-pool-constants: in a large program, marks the constants that come from a layer's fields.
// The emitters load those, so kernels that differ in nothing else become one.

#include "lowering/passes/Passes.h"
#include "lowering/plan/Large.h"
#include "lowering/region/Scalars.h"

namespace waiops::lowering {

#define GEN_PASS_DEF_POOLCONSTANTS
#include "lowering/passes/Passes.h.inc"

namespace {

namespace arith = mlir::arith;
using mlir::Value;

/// Whether operand `index` may as well come from memory. A divisor is much cheaper as a literal,
/// and a shift of 64 bits is usually by 32, which only picks a word.
bool mayBeLoaded(mlir::Operation *op, unsigned index) {
  std::optional<Binary> kind = binaryOf(op);
  if (!kind)
    return mlir::isa<arith::CmpIOp, arith::SelectOp, arith::MulSIExtendedOp,
                     arith::MulUIExtendedOp>(op);
  Value operand = op->getOperand(index);
  if (isShift(*kind) && operand.getType().isInteger(64))
    return operand.getDefiningOp<arith::ConstantIntOp>().value() != 32;
  return *kind != Binary::Quotient && *kind != Binary::Remainder;
}

class Pooler {
public:
  explicit Pooler(mlir::Block &block) : block(block), builder(&block, block.begin()) {}

  void run() {
    // Indices are left alone: they depend on the layer's shape, and the emitters fold them.
    llvm::DenseSet<Value> data(llvm::from_range, block.getArguments().drop_front(2));
    block.walk<mlir::WalkOrder::PreOrder>([&](mlir::Operation *op) {
      bool meetsData = llvm::any_of(op->getOperands(), [&](Value x) { return data.contains(x); });
      if (meetsData || mlir::isa<ir::ReadOp>(op) || op->getNumRegions() > 0)
        data.insert_range(op->getResults());
      if (meetsData)
        for (mlir::OpOperand &operand : op->getOpOperands())
          pool(operand);
    });
    eraseDeadCode(block);
  }

private:
  /// Each use gets its own, as two fields that happen to be equal would make the kernel differ.
  void pool(mlir::OpOperand &use) {
    auto constant = use.get().getDefiningOp<arith::ConstantIntOp>();
    if (!constant || constant->hasAttr(attr::kPooled) || constant.getType().isInteger(1) ||
        constant.value() == 0 || !mayBeLoaded(use.getOwner(), use.getOperandNumber()))
      return;
    int64_t value = constant.value();
    // A product must be seen to have factors of 32 bits.
    bool isFactor = binaryOf(use.getOwner()) == Binary::Multiply && value == int32_t(value);
    if (constant.getType().isInteger(32))
      use.set(word(value));
    else
      use.set(isFactor ? widened<arith::ExtSIOp>(value) : twoWords(value));
  }

  Value word(int64_t value) {
    auto constant = arith::ConstantIntOp::create(builder, location(), int32_t(value), 32);
    constant->setAttr(attr::kPooled, builder.getUnitAttr());
    return constant;
  }

  template <class Extension> Value widened(int64_t value) {
    return Extension::create(builder, location(), builder.getI64Type(), word(value));
  }

  Value twoWords(int64_t value) {
    Value high = widened<arith::ExtSIOp>(value >> 32), low = widened<arith::ExtUIOp>(value);
    Value bits = arith::ConstantIntOp::create(builder, location(), 32, 64);
    Value upper = createBinary(builder, location(), Binary::ShiftLeft, high, bits);
    return createBinary(builder, location(), Binary::Or, upper, low);
  }

  mlir::Location location() { return block.getParent()->getLoc(); }

  mlir::Block &block;
  mlir::OpBuilder builder;
};

void poolConstantsOf(ir::ProgramOp program) {
  for (ir::KernelOp kernel : program.getOps<ir::KernelOp>())
    for (mlir::Region &region : kernel->getRegions())
      if (kernel.getStage() == ir::stage::kCompute && !region.empty())
        Pooler(region.front()).run();
}

struct PoolConstants : impl::PoolConstantsBase<PoolConstants> {
  void runOnOperation() override {
    for (ir::ProgramOp program : getOperation().getOps<ir::ProgramOp>())
      if (isLarge(program))
        poolConstantsOf(program);
  }
};

} // namespace
} // namespace waiops::lowering
