#include "dialect/ir/Diagnostics.h"

#include "dialect/check/Refusal.h"

#include <mlir/IR/BuiltinAttributes.h>
#include <mlir/IR/Operation.h>

namespace waiops::ir {
namespace {

/// Whether a type or an attribute has no more than `left` parts, at any depth.
template <class Whole> bool hasFewParts(Whole whole, int &left) {
  auto count = [&](auto part) {
    if (--left >= 0)
      hasFewParts(part, left);
  };
  whole.walkImmediateSubElements(count, count);
  return left >= 0;
}

/// Through aliases, a short text can hold a type that would take gigabytes to print.
std::string messageOf(mlir::Diagnostic &diagnostic) {
  using Kind = mlir::DiagnosticArgument::DiagnosticArgumentKind;
  std::string message;
  llvm::raw_string_ostream stream(message);
  for (const mlir::DiagnosticArgument &argument : diagnostic.getArguments()) {
    int parts = 8;
    if ((argument.getKind() == Kind::Type && !hasFewParts(argument.getAsType(), parts)) ||
        (argument.getKind() == Kind::Attribute && !hasFewParts(argument.getAsAttribute(), parts)))
      stream << "'...'";
    else
      argument.print(stream);
  }
  return message;
}

} // namespace

mlir::LogicalResult report(mlir::Operation *op, const Status &status) {
  if (status)
    return mlir::success();
  const Failure &failure = status.failure();
  mlir::InFlightDiagnostic diagnostic = op->emitOpError();
  diagnostic << std::string(nameOf(failure.code)) << ": " << failure.message;
  auto &metadata = diagnostic.getUnderlyingDiagnostic()->getMetadata();
  metadata.emplace_back(int64_t(failure.code));
  metadata.emplace_back(mlir::Attribute(mlir::StringAttr::get(op->getContext(), failure.site)));
  return diagnostic;
}

Failure failureOf(mlir::Diagnostic &diagnostic) {
  Failure failure = loadRefusal(Code::Malformed, 1, messageOf(diagnostic));
  if (auto &metadata = diagnostic.getMetadata(); metadata.size() == 2) {
    failure.code = Code(metadata[0].getAsInteger());
    failure.site = llvm::cast<mlir::StringAttr>(metadata[1].getAsAttribute()).str();
  }
  if (auto place = llvm::dyn_cast<mlir::FileLineColLoc>(diagnostic.getLocation()))
    return inContext(joinText("line ", place.getLine(), ", column ", place.getColumn()), failure);
  return failure;
}

} // namespace waiops::ir
