#include "dialect/check/FieldRanges.h"
#include "dialect/check/GraphRules.h"
#include "dialect/check/Refusal.h"
#include "dialect/ir/Diagnostics.h"
#include "dialect/ir/Dialect.h"
#include "dialect/ir/ListingConversion.h"

#include <mlir/IR/Builders.h>

#define GET_OP_CLASSES
#include "dialect/ir/GraphOps.cpp.inc"

namespace waiops::ir {
namespace {

Status checkStates(const Listing &declarations, mlir::TypeRange next) {
  std::vector<const InputDeclaration *> states;
  for (const InputDeclaration &input : declarations.inputs)
    if (input.state)
      states.push_back(&input);
  if (states.size() != next.size())
    return loadRefusal(Code::ModelMismatch, 6, "it has ", next.size(),
                       " next values, and must have one for each of ", states.size(),
                       " state inputs");
  for (auto [state, type] : llvm::zip_equal(states, next))
    WAIOPS_TRY(checkNextChannels(*state, llvm::cast<TensorType>(type).getChannels()));
  return ok();
}

Status checkFrame(GraphOp graph) {
  Listing declarations = declarationsOf(graph);
  WAIOPS_TRY(checkDeclarationRanges(declarations));
  WAIOPS_TRY(checkDeclarations(declarations));
  return checkStates(declarations, graph.getOutputOp().getNext().getTypes());
}

} // namespace

OutputOp GraphOp::getOutputOp() { return llvm::cast<OutputOp>(getBody()->back()); }

// waiops.graph(%x: type [#waiops.input<...>], ...) [attributes {...}] { ... }
// An input without the attribute is named as its argument is.
mlir::ParseResult GraphOp::parse(mlir::OpAsmParser &parser, mlir::OperationState &state) {
  llvm::SmallVector<mlir::OpAsmParser::Argument> arguments;
  llvm::SmallVector<mlir::Attribute> inputs;
  auto parseInput = [&]() -> mlir::ParseResult {
    mlir::OpAsmParser::Argument &argument = arguments.emplace_back();
    if (parser.parseArgument(argument, /*allowType=*/true))
      return mlir::failure();
    mlir::OptionalParseResult given = parser.parseOptionalAttribute(inputs.emplace_back());
    if (given.has_value())
      return *given;
    mlir::StringAttr name = parser.getBuilder().getStringAttr(argument.ssaName.name.drop_front());
    inputs.back() = InputAttr::get(parser.getContext(), name, {}, {}, {});
    return mlir::success();
  };
  if (parser.parseCommaSeparatedList(mlir::AsmParser::Delimiter::Paren, parseInput) ||
      parser.parseOptionalAttrDictWithKeyword(state.attributes))
    return mlir::failure();
  state.attributes.set(getInputsAttrName(state.name), parser.getBuilder().getArrayAttr(inputs));
  auto emitError = [&] { return parser.emitError(parser.getNameLoc()); };
  if (failed(verifyInherentAttrs(state.name, state.attributes, emitError)))
    return mlir::failure();
  return parser.parseRegion(*state.addRegion(), arguments);
}

void GraphOp::print(mlir::OpAsmPrinter &printer) {
  printer << "(";
  llvm::interleaveComma(getBody()->getArguments(), printer, [&](mlir::BlockArgument argument) {
    printer.printRegionArgument(argument);
    printer << " " << getInputs()[argument.getArgNumber()];
  });
  printer << ")";
  printer.printOptionalAttrDictWithKeyword((*this)->getAttrs(), {getInputsAttrName()});
  printer << " ";
  printer.printRegion(getBodyRegion(), /*printEntryBlockArgs=*/false);
}

void GraphOp::getAsmBlockArgumentNames(mlir::Region &region, mlir::OpAsmSetValueNameFn setName) {
  for (auto [argument, input] : llvm::zip(region.getArguments(), getInputs()))
    setName(argument, llvm::cast<InputAttr>(input).getName());
}

mlir::LogicalResult GraphOp::verifyRegions() {
  if (!llvm::isa<OutputOp>(getBody()->back()))
    return emitOpError("must end with waiops.output");
  if (getBody()->getNumArguments() != getInputs().size())
    return emitOpError("has ") << getBody()->getNumArguments() << " arguments, and declares "
                               << getInputs().size() << " inputs";
  for (mlir::BlockArgument argument : getBody()->getArguments()) {
    auto type = llvm::dyn_cast<TensorType>(argument.getType());
    if (!type || type.getBounds().size() != 1)
      return emitOpError("input ")
             << argument.getArgNumber() << " must be a waiops tensor with one interval";
  }
  return report(*this, checkFrame(*this));
}

} // namespace waiops::ir
