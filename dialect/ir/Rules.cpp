#include "dialect/ir/Rules.h"

#include "dialect/check/Bounds.h"
#include "dialect/check/FieldRanges.h"
#include "dialect/check/GraphRules.h"
#include "dialect/check/Refusal.h"
#include "dialect/ir/Diagnostics.h"
#include "dialect/ir/FieldAttributes.h"

namespace waiops::ir {
namespace {

BoundsView declaredBounds(mlir::Value tensor) {
  llvm::ArrayRef<Interval> bounds = llvm::cast<TensorType>(tensor.getType()).getBounds();
  return {bounds.data(), bounds.size()};
}

std::optional<int64_t> integerOf(mlir::Operation *op, llvm::StringRef name) {
  if (auto attribute = op->getAttrOfType<mlir::IntegerAttr>(name))
    return attribute.getInt();
  return std::nullopt;
}

Result<ops::Operator> connectedRules(mlir::Operation *op) {
  WAIOPS_ASSIGN(ops::Operator rules, readFields(op));
  WAIOPS_TRY(checkOperatorRanges(rules));

  std::vector<int64_t> operandChannels;
  for (mlir::Value operand : op->getOperands())
    operandChannels.push_back(channelsOf(operand));
  ops::Wiring wiring;
  wiring.channels = operandChannels;
  wiring.oneTensor = op->getNumOperands() >= 2 && op->getOperand(0) == op->getOperand(1);
  WAIOPS_ASSIGN(int64_t channels, connectOperator(rules, wiring, op->getNumResults()));
  for (mlir::Value result : op->getResults())
    if (channelsOf(result) != channels)
      return loadRefusal(Code::ModelMismatch, 6, "the result's type has ", channelsOf(result),
                         " channels, and the operator gives ", channels);

  if (std::optional<int64_t> positions = integerOf(op, kPositionsAttr)) {
    if (!ops::kMaxElementsRange.contains(*positions))
      return loadRefusal(Code::FieldRange, 4, "positions has ", *positions, ", and must be in 1..",
                         ops::kMaxElementsRange.hi);
    ops::setPositions(rules, *positions);
  }
  return rules;
}

Result<DerivedBounds> derivedBounds(mlir::Operation *op, const ops::Operator &rules) {
  std::vector<BoundsView> operands;
  for (mlir::Value operand : op->getOperands())
    operands.push_back(declaredBounds(operand));
  if (std::ranges::any_of(operands, &BoundsView::empty))
    return loadRefusal(Code::Unproven, 8, "the result has bounds, and an operand has none");
  if (ops::statisticsOf(rules) > 0 && ops::positionsOf(rules) == 0)
    return loadRefusal(Code::Unproven, 8, "the result has bounds, and positions is not given");
  return deriveBounds(rules, operands, channelsOf(op->getResult(0)));
}

Status checkBounds(mlir::Operation *op, const ops::Operator &rules) {
  auto bounded = llvm::make_filter_range(
      op->getResults(), [](mlir::Value result) { return !declaredBounds(result).empty(); });
  if (bounded.empty())
    return ok();
  WAIOPS_ASSIGN(DerivedBounds derived, derivedBounds(op, rules));
  for (mlir::Value result : bounded)
    for (auto [channel, bound] : llvm::enumerate(derived.result))
      if (Interval declared = boundAt(declaredBounds(result), channel); !declared.contains(bound))
        return loadRefusal(Code::Unproven, 8, "channel ", channel, " is declared in ",
                           describe(declared), ", and its bound is ", describe(bound));
  return ok();
}

Status checkOperator(mlir::Operation *op) {
  auto names = op->getAttrOfType<mlir::ArrayAttr>(kNamesAttr);
  if (names && names.size() != op->getNumResults())
    return loadRefusal(Code::ModelMismatch, 6, "it has ", names.size(), " names for ",
                       op->getNumResults(), " results");
  WAIOPS_ASSIGN(ops::Operator rules, connectedRules(op));
  return checkBounds(op, rules);
}

} // namespace

mlir::LogicalResult verifyOperator(mlir::Operation *op) { return report(op, checkOperator(op)); }

void nameResults(mlir::Operation *op, mlir::OpAsmSetValueNameFn setName) {
  if (auto names = op->getAttrOfType<mlir::ArrayAttr>(kNamesAttr))
    for (auto [result, name] : llvm::zip(op->getResults(), names))
      setName(result, llvm::cast<mlir::StringAttr>(name));
}

ops::Operator rulesOf(mlir::Operation *op) { return std::move(*connectedRules(op)); }

int64_t channelsOf(mlir::Value tensor) {
  return llvm::cast<TensorType>(tensor.getType()).getChannels();
}

std::vector<Interval> boundsOf(mlir::Value tensor) {
  return forEachChannel(declaredBounds(tensor), channelsOf(tensor));
}

WorkingValues workingValuesOf(mlir::Operation *op) {
  Result<DerivedBounds> derived = derivedBounds(op, rulesOf(op));
  return {hullOf(derived->working), hullOf(derived->products)};
}

std::optional<int64_t> indexOf(mlir::Operation *op) { return integerOf(op, kIndexAttr); }

} // namespace waiops::ir
