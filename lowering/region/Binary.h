// The two-operand integer operations of the kernel layer, and what each does to intervals.
// Internal.
#pragma once

#include "dialect/ops/Interval.h"

#include <mlir/IR/Builders.h>

#include <optional>

namespace waiops::lowering {

enum class Binary {
  Add,
  Subtract,
  Multiply,
  And,
  Or,
  Xor,
  ShiftLeft,
  ShiftRight, ///< Arithmetic.
  ShiftRightLogical,
  Min,
  Max,
  Quotient, ///< Unsigned, as is Remainder.
  Remainder,
  FloorDivide, ///< Only among sizes, by a positive divisor.
};

std::optional<Binary> binaryOf(mlir::Operation *op);
mlir::OperationName nameOf(Binary kind, mlir::MLIRContext *context);
mlir::Value createBinary(mlir::OpBuilder &builder, mlir::Location location, Binary kind,
                         mlir::Value a, mlir::Value b);

/// Whether the low bits of the result depend on the operands' low bits alone.
constexpr bool isModular(Binary kind) { return kind <= Binary::ShiftLeft; }
constexpr bool isShift(Binary kind) {
  return kind >= Binary::ShiftLeft && kind <= Binary::ShiftRightLogical;
}
constexpr bool isCommutative(Binary kind) {
  return kind != Binary::Subtract && !isShift(kind) && kind < Binary::Quotient;
}

/// The result in wrapping 64-bit arithmetic.
int64_t apply(Binary kind, int64_t a, int64_t b);

/// Holds every result in wrapping 64-bit arithmetic, and is exact for single values.
Interval apply(Binary kind, Interval a, Interval b);

} // namespace waiops::lowering
