// What the passes record in the IR, for later ones to read. Internal.
#pragma once

#include <mlir/IR/BuiltinAttributes.h>
#include <mlir/IR/Operation.h>

namespace waiops::lowering {

/// Attributes of the graph's operators.
namespace attr {
inline constexpr llvm::StringLiteral kForm = "waiops.form", kReason = "waiops.reason",
                                     kLimbs = "waiops.limbs", kGuard = "waiops.guard",
                                     kKernel = "waiops.kernel", kStored = "waiops.stored",
                                     kTerms = "waiops.terms", kStorage = "waiops.storage";
/// Of a tiled kernel: a number that its copies for different picture sizes share.
inline constexpr llvm::StringLiteral kLayer = "waiops.layer";
} // namespace attr

/// The integer attribute `name` of `op`, or `otherwise`.
inline int64_t numberAt(mlir::Operation *op, llvm::StringRef name, int64_t otherwise) {
  auto number = op->getAttrOfType<mlir::IntegerAttr>(name);
  return number ? number.getInt() : otherwise;
}

inline llvm::StringRef textAt(mlir::Operation *op, llvm::StringRef name) {
  auto text = op->getAttrOfType<mlir::StringAttr>(name);
  return text ? text.getValue() : "";
}

} // namespace waiops::lowering
