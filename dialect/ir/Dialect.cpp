#include "dialect/ir/Dialect.h"

#include "dialect/ops/Limits.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/IR/Builders.h>
#include <mlir/IR/DialectImplementation.h>

#include "dialect/ir/Dialect.cpp.inc"

#define GET_TYPEDEF_CLASSES
#include "dialect/ir/Types.cpp.inc"

#define GET_ATTRDEF_CLASSES
#include "dialect/ir/Attributes.cpp.inc"

namespace waiops::ir {
namespace {

/// Prints a type with an interval for each channel once, at the top of the file.
struct BoundsAliases : mlir::OpAsmDialectInterface {
  using OpAsmDialectInterface::getAlias;
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(mlir::Type type, llvm::raw_ostream &stream) const override {
    auto tensor = llvm::dyn_cast<TensorType>(type);
    if (!tensor || tensor.getBounds().size() < 2)
      return AliasResult::NoAlias;
    stream << "bounds";
    return AliasResult::FinalAlias;
  }
};

} // namespace

void WaiopsDialect::initialize() {
  addTypes<
#define GET_TYPEDEF_LIST
#include "dialect/ir/Types.cpp.inc"
      >();
  addAttributes<
#define GET_ATTRDEF_LIST
#include "dialect/ir/Attributes.cpp.inc"
      >();
  addOperations<GraphOp, OutputOp>();
  registerOperators();
  registerKernelOps();
  addInterfaces<BoundsAliases>();
}

mlir::Type TensorType::parse(mlir::AsmParser &parser) {
  llvm::SMLoc location = parser.getCurrentLocation();
  int64_t channels = 0;
  if (parser.parseLess() || parser.parseInteger(channels))
    return {};
  llvm::SmallVector<Interval> bounds;
  while (succeeded(parser.parseOptionalComma())) {
    Interval &bound = bounds.emplace_back();
    if (parser.parseLSquare() || parser.parseInteger(bound.lo) || parser.parseComma() ||
        parser.parseInteger(bound.hi) || parser.parseRSquare())
      return {};
  }
  if (parser.parseGreater())
    return {};
  return parser.getChecked<TensorType>(location, parser.getContext(), channels,
                                       llvm::ArrayRef(bounds));
}

void TensorType::print(mlir::AsmPrinter &printer) const {
  printer << "<" << getChannels();
  for (Interval bound : getBounds())
    printer << ", [" << bound.lo << ", " << bound.hi << "]";
  printer << ">";
}

mlir::LogicalResult TensorType::verify(llvm::function_ref<mlir::InFlightDiagnostic()> emitError,
                                       int64_t channels, llvm::ArrayRef<Interval> bounds) {
  if (!ops::kChannelsRange.contains(channels))
    return emitError() << "a tensor has " << channels << " channels, and must have 1.."
                       << ops::kMaxChannels;
  if (bounds.size() > 1 && int64_t(bounds.size()) != channels)
    return emitError() << "a tensor has " << bounds.size()
                       << " intervals, and must have none, one, or one for each of " << channels
                       << " channels";
  for (Interval bound : bounds)
    if (bound.lo > bound.hi)
      return emitError() << "the interval [" << bound.lo << ", " << bound.hi << "] is empty";
  return mlir::success();
}

} // namespace waiops::ir
