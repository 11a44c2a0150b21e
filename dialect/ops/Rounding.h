// R(n, d) of SPEC §3, in steps that are never wider than n or d. Internal.
#pragma once

#include "dialect/ops/Evaluator.h"
#include "dialect/ops/Limits.h"

namespace waiops::ops {
namespace detail {

/// Rounds n / d, given that n = floor·d + rest with 0 <= rest <= last = d - 1.
template <class A>
Val<A> roundFromFloor(A &a, Val<A> n, Val<A> floor, Val<A> rest, Val<A> last, Round round) {
  Val<A> zero = a.literal(0), one = a.literal(1);
  auto upPast = [&](Val<A> threshold) {
    return floor + a.select(a.less(threshold, rest), one, zero);
  };
  if (round == Round::Trunc)
    return upPast(a.select(a.less(n, zero), zero, last));

  Val<A> belowHalf = a.shiftRight(last, one); // the greatest rest below d/2
  if (round == Round::HalfUp)
    return upPast(belowHalf);
  if (round == Round::Double) {
    // Moving n by 2^30 moves the threshold the other way. It stays inside 0..last, as d >= 2^32.
    constexpr int64_t kNudge = int64_t{1} << 30;
    Val<A> down = a.literal(kNudge), up = a.literal(-kNudge);
    Val<A> nudge = a.select(a.less(n, zero), down, up);
    return upPast(belowHalf + a.select(a.less(belowHalf, down), zero, nudge));
  }

  Val<A> half = last - belowHalf; // d/2 rounded down: passing it sends a tie down
  if (round == Round::HalfAway)
    return upPast(a.select(a.less(n, zero), half, belowHalf));
  return upPast(a.select(a.equal(a.bitAnd(floor, one), zero), half, belowHalf));
}

} // namespace detail

/// R(n, 2^shift), for a shift in 0..62.
template <class A> Val<A> roundingShift(A &a, Val<A> n, Val<A> shift, Round round) {
  Val<A> floor = a.shiftRight(n, shift);
  if (round == Round::Floor)
    return floor;
  Val<A> last = a.shiftLeft(a.literal(1), shift) - 1;
  return detail::roundFromFloor(a, n, floor, a.bitAnd(n, last), last, round);
}

/// R(n, d), for d >= 1.
template <class A> Val<A> roundedQuotient(A &a, Val<A> n, Val<A> d, Round round) {
  // Devices divide only what is not negative. Unlike -n, the mirror image -1 - n never wraps.
  auto negative = a.less(n, a.literal(0));
  Val<A> minusOne = a.literal(-1);
  Val<A> mirrored = a.within(a.select(negative, minusOne - n, n), kNonNegative);
  Val<A> whole = a.quotient(mirrored, d);
  Val<A> floor = a.select(negative, minusOne - whole, whole);
  if (round == Round::Floor)
    return floor;
  Val<A> last = d - 1, part = a.remainder(mirrored, d);
  Val<A> rest = a.select(negative, last - part, part);
  return detail::roundFromFloor(a, n, floor, rest, last, round);
}

} // namespace waiops::ops
