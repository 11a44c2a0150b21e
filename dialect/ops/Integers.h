// An evaluator's arithmetic on actual integers: the base of the interpreter and of the bounds.
// Internal.
#pragma once

#include "dialect/ops/Rounding.h"

#include <bit>

namespace waiops::ops {

constexpr int64_t floorSquareRoot(int64_t x) {
  if (x < 2)
    return x;
  // Newton's method falls to the root from any start above it.
  int64_t root = int64_t{1} << ((std::bit_width(uint64_t(x)) + 1) / 2);
  while (root > x / root)
    root = (root + x / root) / 2;
  return root;
}

/// `Number` behaves as a signed integer, and `Self` gives `literal`, which makes one.
template <class Self, class Number> struct Integers {
  using Value = Number;
  using Bool = bool;

  Value min(Value x, Value y) const { return y < x ? y : x; }
  Value max(Value x, Value y) const { return x < y ? y : x; }
  Value bitAnd(Value x, Value y) const { return x & y; }
  Value shiftLeft(Value x, Value amount) const { return x << int64_t(amount); }
  Value shiftRight(Value x, Value amount) const { return x >> int64_t(amount); }
  Value quotient(Value n, Value d) const { return n / d; }
  Value remainder(Value n, Value d) const { return n % d; }
  Value isqrt(Value x) { return self().literal(floorSquareRoot(int64_t(x))); }
  Value roundingShift(Value n, Value shift, Round round) {
    return ops::roundingShift(self(), n, shift, round);
  }
  Value saturate(Value x, Interval limits) {
    return clamp(self(), x, self().literal(limits.lo), self().literal(limits.hi));
  }

  bool less(Value x, Value y) const { return x < y; }
  bool equal(Value x, Value y) const { return x == y; }
  bool both(bool x, bool y) const { return x && y; }
  bool either(bool x, bool y) const { return x || y; }
  bool negate(bool x) const { return !x; }
  Value select(bool test, Value x, Value y) const { return test ? x : y; }

  Value lookup(const Constants &list, Value index) { return self().literal(list[int64_t(index)]); }
  Value within(Value x, Interval) const { return x; }
  /// So the interpreter takes no short cut, and is a check on those of the kernels.
  bool knowsProductFits(Value, Value) const { return false; }

protected:
  Self &self() { return static_cast<Self &>(*this); }
};

} // namespace waiops::ops
