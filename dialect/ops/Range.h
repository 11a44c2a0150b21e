// Intervals over any kind of number (SPEC §3), and what a bound rule may ask for. Internal.
//
//   template <class B> void bound(B &b) const;
//
// The rule calls `b.eachChannel` once, with a function from a channel of the result (an int64_t) to
// its Range. All results of one operator have the same bounds. The operator's constants are counted
// as working values through their fields. `B` has the arithmetic of an Evaluator, on integers that
// never wrap, and what Bounder lists.
#pragma once

#include "dialect/ops/Evaluator.h"

namespace waiops::ops {

template <class B> struct Range {
  Val<B> lo, hi;
};

template <class B>
concept Bounder = requires(B b, Range<B> range, Val<B> x, int index, int64_t number,
                           Range<B> (*rule)(int64_t)) {
  { b.operand(index, number) } -> std::same_as<Range<B>>; // at a channel
  b.eachChannel(rule);
  b.forms(range), b.formsProduct(range); // a working value, or a product, of the current channel
  b.needs(index, range, number);         // that this range of an operand is at least `number`
  // A function that gives the hull of rule(i) for first <= i < end, or [0, 0] when there is no such
  // i, with 0 <= i < number.
  { b.hulls(number, rule)(x, x) } -> std::same_as<Range<B>>;
};

template <class B> Range<B> exactly(B &b, int64_t value) {
  return {b.literal(value), b.literal(value)};
}

template <class B> Range<B> between(B &b, Val<B> x, Val<B> y) { return {b.min(x, y), b.max(x, y)}; }

template <class B> Range<B> hull(B &b, Range<B> x, Range<B> y) {
  return {b.min(x.lo, y.lo), b.max(x.hi, y.hi)};
}

/// Z(I).
template <class B> Range<B> withZero(B &b, Range<B> x) { return hull(b, x, exactly(b, 0)); }

template <class B> Range<B> operator+(Range<B> x, Range<B> y) { return {x.lo + y.lo, x.hi + y.hi}; }
template <class B> Range<B> operator-(Range<B> x, Range<B> y) { return {x.lo - y.hi, x.hi - y.lo}; }

/// By a factor that is not negative.
template <class B> Range<B> operator*(Range<B> x, int64_t factor) {
  return {x.lo * factor, x.hi * factor};
}

/// The hull of `function` at the two ends, which holds all its results if it is monotonic.
template <class B, class Function> Range<B> atEnds(B &b, Range<B> x, Function function) {
  return between(b, function(x.lo), function(x.hi));
}

template <class B, class Function>
Range<B> atCorners(B &b, Range<B> x, Range<B> y, Function function) {
  auto along = [&](Val<B> end) {
    return atEnds(b, x, [&](Val<B> value) { return function(value, end); });
  };
  return hull(b, along(y.lo), along(y.hi));
}

template <class B> Range<B> multiply(B &b, Range<B> x, Range<B> y) {
  return atCorners(b, x, y, [](Val<B> left, Val<B> right) { return left * right; });
}

template <class B> Range<B> magnitude(B &b, Range<B> x) {
  Range<B> negated = exactly(b, 0) - x;
  return {b.max(b.max(x.lo, negated.lo), b.literal(0)), b.max(x.hi, negated.hi)};
}

/// sq(I).
template <class B> Range<B> square(B &b, Range<B> x) {
  Range<B> size = magnitude(b, x);
  return {size.lo * size.lo, size.hi * size.hi};
}

/// States a need. The range that comes back meets it in any case, so that the rule can go on.
template <class B> Range<B> needAtLeast(B &b, int operand, Range<B> x, int64_t least) {
  b.needs(operand, x, least);
  return {b.max(x.lo, b.literal(least)), b.max(x.hi, b.literal(least))};
}

/// The hull of `count` channels of an operand.
template <class B> Range<B> hullOfChannels(B &b, int operand, int64_t first, int64_t count) {
  Range<B> all = b.operand(operand, first);
  for (int64_t channel = first + 1; channel < first + count; ++channel)
    all = hull(b, all, b.operand(operand, channel));
  return all;
}

/// The rule of an operator whose channels hold what the first operand's do.
template <class B> void keepBounds(B &b) {
  b.eachChannel([&](int64_t channel) { return b.operand(0, channel); });
}

} // namespace waiops::ops
