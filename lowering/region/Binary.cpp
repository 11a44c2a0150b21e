#include "lowering/region/Binary.h"

#include <mlir/Dialect/Arith/IR/Arith.h>

#include <bit>

namespace waiops::lowering {
namespace {

namespace arith = mlir::arith;

/// In the order of Binary.
constexpr llvm::StringLiteral kNames[] = {
    arith::AddIOp::getOperationName(),  arith::SubIOp::getOperationName(),
    arith::MulIOp::getOperationName(),  arith::AndIOp::getOperationName(),
    arith::OrIOp::getOperationName(),   arith::XOrIOp::getOperationName(),
    arith::ShLIOp::getOperationName(),  arith::ShRSIOp::getOperationName(),
    arith::ShRUIOp::getOperationName(), arith::MinSIOp::getOperationName(),
    arith::MaxSIOp::getOperationName(), arith::DivUIOp::getOperationName(),
    arith::RemUIOp::getOperationName(), arith::FloorDivSIOp::getOperationName(),
};

constexpr Interval kAnything = Interval::of<int64_t>();

/// For a function that is monotone in each argument while the other is held.
template <class Function> Interval corners(Interval a, Interval b, Function function) {
  auto [lo, hi] = std::minmax<__int128>(
      {function(a.lo, b.lo), function(a.lo, b.hi), function(a.hi, b.lo), function(a.hi, b.hi)});
  if (lo < kAnything.lo || hi > kAnything.hi)
    return kAnything;
  return {int64_t(lo), int64_t(hi)};
}

/// The smallest interval of whole two's-complement bits that holds `x`.
Interval bitsOf(Interval x) {
  auto magnitude = uint64_t(std::max(x.hi, ~x.lo));
  auto hi = int64_t((uint64_t(1) << std::bit_width(magnitude)) - 1);
  return {x.lo < 0 ? ~hi : 0, hi};
}

Interval clampTo(Interval x, int64_t lo, int64_t hi) {
  return {std::clamp(x.lo, lo, hi), std::clamp(x.hi, lo, hi)};
}

} // namespace

std::optional<Binary> binaryOf(mlir::Operation *op) {
  const auto *found = llvm::find(kNames, op->getName().getStringRef());
  if (found == std::end(kNames))
    return std::nullopt;
  return Binary(found - std::begin(kNames));
}

mlir::OperationName nameOf(Binary kind, mlir::MLIRContext *context) {
  return {kNames[int(kind)], context};
}

mlir::Value createBinary(mlir::OpBuilder &builder, mlir::Location location, Binary kind,
                         mlir::Value a, mlir::Value b) {
  mlir::OperationState state(location, nameOf(kind, builder.getContext()), {a, b}, {a.getType()});
  return builder.create(state)->getResult(0);
}

int64_t apply(Binary kind, int64_t a, int64_t b) {
  auto left = uint64_t(a), right = uint64_t(b);
  switch (kind) {
  case Binary::Add:
    return int64_t(left + right);
  case Binary::Subtract:
    return int64_t(left - right);
  case Binary::Multiply:
    return int64_t(left * right);
  case Binary::And:
    return a & b;
  case Binary::Or:
    return a | b;
  case Binary::Xor:
    return a ^ b;
  case Binary::ShiftLeft:
    return int64_t(left << (right & 63));
  case Binary::ShiftRight:
    return a >> (right & 63);
  case Binary::ShiftRightLogical:
    return int64_t(left >> (right & 63));
  case Binary::Min:
    return std::min(a, b);
  case Binary::Max:
    return std::max(a, b);
  case Binary::Quotient:
    return b == 0 ? 0 : int64_t(left / right);
  case Binary::Remainder:
    return b == 0 ? 0 : int64_t(left % right);
  case Binary::FloorDivide:
    return b < 1 ? 0 : a / b - (a % b < 0 ? 1 : 0);
  }
  llvm_unreachable("unknown operation");
}

Interval apply(Binary kind, Interval a, Interval b) {
  if (a.lo == a.hi && b.lo == b.hi) {
    int64_t value = apply(kind, a.lo, b.lo);
    return {value, value};
  }
  auto exactly = [kind](int64_t x, int64_t y) { return apply(kind, x, y); };
  // Operators promise shifts of 0..63, dividends from 0 and divisors from 1.
  Interval shift = clampTo(b, 0, 63);
  Interval dividend = clampTo(a, 0, kAnything.hi), divisor = clampTo(b, 1, kAnything.hi);
  switch (kind) {
  case Binary::Add:
    return corners(a, b, [](__int128 x, __int128 y) { return x + y; });
  case Binary::Subtract:
    return corners(a, b, [](__int128 x, __int128 y) { return x - y; });
  case Binary::Multiply:
    return corners(a, b, [](__int128 x, __int128 y) { return x * y; });
  case Binary::And:
    if (a.lo >= 0 || b.lo >= 0)
      return {0, std::min(a.lo >= 0 ? a.hi : kAnything.hi, b.lo >= 0 ? b.hi : kAnything.hi)};
    return bitsOf(hull(a, b));
  case Binary::Or:
  case Binary::Xor:
    return bitsOf(hull(a, b));
  case Binary::ShiftLeft:
    return corners(a, shift, [](__int128 x, int64_t n) { return x * (__int128(1) << n); });
  case Binary::ShiftRightLogical:
    return a.lo < 0 ? kAnything : corners(a, shift, exactly);
  case Binary::ShiftRight:
    return corners(a, shift, exactly);
  case Binary::Min:
  case Binary::Max:
    return corners(a, b, exactly);
  case Binary::Quotient:
    return corners(dividend, divisor, exactly);
  case Binary::Remainder:
    return {0, std::min(dividend.hi, divisor.hi - 1)};
  case Binary::FloorDivide:
    return corners(a, divisor, exactly);
  }
  llvm_unreachable("unknown operation");
}

} // namespace waiops::lowering
