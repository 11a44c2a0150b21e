#include "lowering/export/Expressions.h"

#include "dialect/ir/KernelOps.h"
#include "lowering/region/Binary.h"
#include "runtime/core/Expression.h"

#include <llvm/ADT/StringSwitch.h>
#include <mlir/Dialect/Arith/IR/Arith.h>

namespace waiops::lowering {

using fb::Operation;

Expressions::Expressions(std::vector<fb::Expression> &steps, mlir::Block &program) : steps(steps) {
  for (mlir::Operation &op : program)
    if (op.getNumResults() == 1 && op.getResult(0).getType().isInteger()) {
      Expression size = translate(op);
      sizes[op.getResult(0)] = size.index;
    }
}

Expression Expressions::add(const fb::Expression &step) {
  auto [entry, fresh] = known.try_emplace(
      {step.operation(), step.value(), step.left(), step.right()}, uint32_t(steps.size()));
  if (fresh)
    steps.push_back(step);
  return {this, entry->second};
}

Expression Expressions::combine(Operation operation, Expression a, Expression b) {
  const fb::Expression &right = steps[b.index];
  bool scales = operation == Operation::Multiply || operation == Operation::FloorDivide;
  if (right.operation() == Operation::Constant && (scales || operation == Operation::Add) &&
      right.value() == (scales ? 1 : 0))
    return a;
  return add({0, a.index, b.index, operation});
}

Expression Expressions::translate(mlir::Operation &op) {
  if (auto number = mlir::dyn_cast<mlir::arith::ConstantIntOp>(op))
    return constant(number.value());
  auto size = mlir::dyn_cast<ir::SizeOp>(op);
  if (size && size.getKind() == "fixed")
    return add(fixedHeight(int64_t(size.getIndex())));
  if (size)
    return leaf(llvm::StringSwitch<Operation>(size.getKind())
                    .Case("height", Operation::InputHeight)
                    .Case("width", Operation::InputWidth)
                    .Case("scalar", Operation::Scalar)
                    .Default(Operation::ComputeUnits),
                int64_t(size.getIndex()));
  std::optional<Binary> kind = binaryOf(&op);
  Expression a = of(op.getOperand(0));
  if (!kind) // a waiops.assume
    return a;
  Expression b = of(op.getOperand(1));
  switch (*kind) {
  case Binary::Add:
    return a + b;
  case Binary::Subtract:
    return combine(Operation::Subtract, a, b);
  case Binary::Multiply:
    return a * b;
  case Binary::Min:
    return min(a, b);
  case Binary::Max:
    return max(a, b);
  case Binary::ShiftRight: // what a division by a power of two became
    return a / (int64_t(1) << steps[b.index].value());
  case Binary::Quotient:
  case Binary::FloorDivide:
    return combine(Operation::FloorDivide, a, b);
  default:
    llvm_unreachable("not an operation on sizes");
  }
}

} // namespace waiops::lowering
