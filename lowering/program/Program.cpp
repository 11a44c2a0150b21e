#include "lowering/program/Program.h"

namespace waiops::lowering {

Term Sizes::size(llvm::StringRef kind, int64_t index, Interval range) {
  if (range.lo == range.hi)
    return literal(range.lo);
  return wrap(ir::SizeOp::create(builder(), location(), builder().getI64Type(), kind, index,
                                 llvm::ArrayRef{range.lo, range.hi}));
}

Term Sizes::limited(Term size) {
  if (size.range().hull().hi > kLargestIndex)
    ir::LimitOp::create(builder(), location(), size.value, kLargestIndex);
  return within(size, Interval{0, kLargestIndex});
}

Program::Program(ir::ProgramOp op) : op(op), sizes(op.getBody(), op.getLoc()) {
  for (mlir::Operation &earlier : *op.getBody()) {
    if (mlir::isa<ir::KernelOp>(earlier)) {
      sizes.builder().setInsertionPoint(&earlier);
      break;
    }
    // In order, so that the analysis never recurses along a whole graph's chain of sides.
    if (earlier.getNumResults() == 1 && earlier.getResult(0).getType().isInteger())
      sizes.wrap(earlier.getResult(0)).range();
  }
}

mlir::Value Program::buffer(llvm::StringRef label, llvm::StringRef role, Sides sides,
                            int64_t channels, const Range &bounds, Storage storage) {
  mlir::OpBuilder &builder = sizes.builder();
  int64_t dynamic = mlir::ShapedType::kDynamic;
  auto type = mlir::MemRefType::get({dynamic, dynamic, paddedChannels(channels)},
                                    builder.getIntegerType(8 * storage.bytes));
  return ir::BufferOp::create(builder, op.getLoc(), type, sides.height.value, sides.width.value,
                              builder.getStringAttr(label), builder.getStringAttr(role),
                              builder.getI64IntegerAttr(channels),
                              builder.getI64IntegerAttr(storage.offset),
                              bounds.toPairs(op.getContext()), nullptr);
}

Sides Program::sidesOf(mlir::Value buffer) {
  ir::BufferOp made = ir::bufferOf(buffer);
  return {sizes.wrap(made.getHeight()), sizes.wrap(made.getWidth())};
}

ir::KernelOp Program::kernel(llvm::StringRef label, llvm::StringRef stage, Sides sides,
                             Columns columns, mlir::Operation *next) {
  mlir::OpBuilder builder = mlir::OpBuilder::atBlockEnd(op.getBody());
  if (next)
    builder.setInsertionPoint(next);
  auto made = ir::KernelOp::create(
      builder, op.getLoc(), sides.height.value, sides.width.value, {}, nullptr, nullptr, label,
      stage, llvm::ArrayRef{columns.channels, columns.period, columns.down, columns.across},
      nullptr, nullptr);
  if (!mlir::isa_and_present<ir::KernelOp>(made->getPrevNode()))
    sizes.builder().setInsertionPoint(made);
  return made;
}

llvm::DenseMap<mlir::Value, int64_t> sizesAt(ir::ProgramOp program, int64_t height, int64_t width) {
  llvm::DenseMap<mlir::Value, int64_t> sizes;
  for (mlir::Operation &op : *program.getBody()) {
    auto operand = [&](unsigned index) { return sizes.lookup(op.getOperand(index)); };
    int64_t value = 0;
    auto size = mlir::dyn_cast<ir::SizeOp>(op);
    if (size && size.getKind() == "fixed")
      value = size.getRange()[1];
    else if (size)
      value = std::clamp(size.getKind() == "width" ? width : height, size.getRange()[0],
                         size.getRange()[1]);
    else if (auto constant = mlir::dyn_cast<mlir::arith::ConstantIntOp>(op))
      value = constant.value();
    else if (std::optional<Binary> kind = binaryOf(&op))
      value = apply(*kind, operand(0), operand(1));
    else if (mlir::isa<ir::AssumeOp>(op))
      value = operand(0);
    else if (auto buffer = mlir::dyn_cast<ir::BufferOp>(op))
      value = apply(Binary::Multiply, apply(Binary::Multiply, operand(0), operand(1)),
                    buffer.pixelBytes());
    if (op.getNumResults() == 1)
      sizes[op.getResult(0)] = value;
  }
  return sizes;
}

KernelRegion::KernelRegion(mlir::Region &region)
    : Scalars(&region.emplaceBlock(), region.getLoc()), region(region) {}

KernelRegion::KernelRegion(mlir::Region &region, Columns columns, Sides sides)
    : KernelRegion(region) {
  row = index(sides.height.range().hull().hi);
  column = index(sides.width.range().hull().hi);
  channel = perColumn(columns.map([](int64_t own, int64_t) { return own; }));
}

void KernelRegion::write(mlir::Value buffer, Term value) {
  ir::WriteOp::create(builder(), location(), buffer, value.value);
}

void KernelRegion::finish(llvm::ArrayRef<Term> values) {
  ir::GiveOp::create(builder(), location(),
                     llvm::map_to_vector(values, [](Term term) { return term.value; }));
  eraseDeadCode(region.front());
}

} // namespace waiops::lowering
