#include "lowering/program/Elements.h"

#include <llvm/Support/SaveAndRestore.h>

namespace waiops::lowering {

ir::WorkingValues Tensors::workingValuesOf(mlir::Operation *op) {
  auto [entry, fresh] = working.try_emplace(op);
  if (fresh)
    entry->second = ir::workingValuesOf(op);
  return entry->second;
}

Range boundsAt(mlir::Value tensor, const Range &channel) {
  if (!channel.isKnown())
    return hullOf(tensor);
  std::vector<Interval> bounds = ir::boundsOf(tensor);
  return Range::map([&](Interval c) { return bounds[c.lo]; }, channel);
}

static std::string nameOf(mlir::Value tensor) {
  if (auto input = mlir::dyn_cast<mlir::BlockArgument>(tensor)) {
    auto graph = mlir::cast<ir::GraphOp>(input.getOwner()->getParentOp());
    return mlir::cast<ir::InputAttr>(graph.getInputs()[input.getArgNumber()]).getName().str();
  }
  auto result = mlir::cast<mlir::OpResult>(tensor);
  if (auto names = result.getOwner()->getAttrOfType<mlir::ArrayAttr>(ir::kNamesAttr))
    return mlir::cast<mlir::StringAttr>(names[result.getResultNumber()]).str();
  return result.getOwner()->getName().stripDialect().str();
}

std::string labelOf(mlir::Value tensor) {
  // A label leaves the runtime as a C string, and `tune` takes JSON at its end for a tile.
  std::string label;
  for (char letter : nameOf(tensor))
    label += letter == '\0' ? "\\x00" : letter == '{' ? "\\x7b" : std::string(1, letter);
  return label;
}

Term Elements::valueAt(mlir::Value tensor, Point at) {
  mlir::Operation *op = tensor.getDefiningOp();
  if (!op || (op->hasAttr(attr::kStored) && numberAt(op, attr::kKernel, -1) != kernel))
    return read(tensors.buffers.at(tensor), at.channel, at.row, at.column);
  // Only a stored tensor is read inside a loop, so whatever is computed stays in scope.
  auto key = std::tuple(tensor, at.channel.value, at.row.value, at.column.value);
  if (auto found = computed.find(key); found != computed.end())
    return found->second;
  llvm::SaveAndRestore enter(current, op);
  Term value =
      within(compute(mlir::cast<mlir::OpResult>(tensor), at), boundsAt(tensor, at.channel.range()));
  computed[key] = value;
  return value;
}

Term Elements::compute(mlir::OpResult tensor, Point at) {
  if (std::optional<Term> value = replacement ? replacement(current, at) : std::nullopt)
    return *value;
  if (!current->hasAttr(attr::kGuard))
    return byRule(tensor, at);
  const Tensors::Guard &guard = tensors.guards.at(current->getOperand(0));
  Term zero = literal(0);
  Term small = equal(read(guard.flag, zero, zero, zero), zero);
  auto narrow = [&] {
    llvm::SaveAndRestore assume(guarded,
                                std::optional(Interval{-guard.magnitude, guard.magnitude}));
    return byRule(tensor, at);
  };
  return branch(small, narrow, [&] { return byRule(tensor, at); });
}

Term Elements::byRule(mlir::OpResult tensor, Point at) {
  auto result = int(tensor.getResultNumber());
  return std::visit([&](const auto &op) { return op.element(*this, result, at); },
                    ir::rulesOf(current));
}

Term Elements::join(llvm::ArrayRef<mlir::Value> buffers, Point at) {
  ops::Concat concat{.starts = {0}};
  for (mlir::Value buffer : buffers)
    concat.starts.push_back(concat.starts.back() + int64_t(ir::bufferOf(buffer).getChannels()));
  return concat.join(*this, at, [&](int part, Point there) {
    return read(buffers[part], there.channel, there.row, there.column);
  });
}

Term Elements::termAt(mlir::Operation *op, int index, Point at, Term statisticColumn) {
  llvm::SaveAndRestore enter(current, op);
  return std::visit(
      [&]<class Op>(const Op &rules) -> Term {
        if constexpr (ops::HasStatistics<Op>)
          return rules.term(*this, index, at, statisticColumn);
        llvm_unreachable("the operator gathers no statistics");
      },
      ir::rulesOf(op));
}

void Elements::store(mlir::Value tensor, Term value) {
  write(tensors.buffers.at(tensor), value);
  auto guard = tensors.guards.find(tensor);
  if (guard == tensors.guards.end())
    return;
  int64_t magnitude = guard->second.magnitude;
  Term below = less(value, literal(-magnitude)), above = less(literal(magnitude), value);
  ir::RaiseOp::create(builder(), location(), guard->second.flag, either(below, above).value);
}

Term Elements::read(int operand, Point at) {
  Term value = valueAt(current->getOperand(operand), at);
  return guarded ? within(value, *guarded) : value;
}

Term Elements::height(int operand) {
  return parameter(tensors.sides.at(current->getOperand(operand)).height);
}

Term Elements::width(int operand) {
  return parameter(tensors.sides.at(current->getOperand(operand)).width);
}

Term Elements::statistic(int index, Term ofChannel, Term ofColumn) {
  return read(tensors.statistics.at(current)[index], ofChannel, literal(0), ofColumn);
}

Term Elements::working(Term x) {
  if (x.range().fits32())
    return x;
  return within(x, guarded ? Interval::of<int32_t>() : tensors.workingValuesOf(current).working);
}

Term Elements::product(Term x) {
  return x.range().fits32() ? x : within(x, tensors.workingValuesOf(current).products);
}

} // namespace waiops::lowering
