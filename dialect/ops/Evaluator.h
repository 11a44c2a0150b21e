// What an operator's rules may ask of whoever evaluates them. Internal.
//
// An operator states its meaning once, as a function from a position of its result to the element
// there, generic over an evaluator `A`. On integers that is the interpreter, on an IR builder it is
// the body of a kernel, and on solver terms it is what the proofs read:
//
//   template <class A> Val<A> element(A &a, int result, Point<A> at) const;
//
// A reduction over positions first gathers `statisticsOf(op)` statistics, in order. Statistic `k`
// has the shape (C, 1, statisticWidth()), and folds `term` over the positions of operand 0:
//
//   Fold statisticFold(int k) const;
//   template <class A> Val<A> term(A &a, int k, Point<A> at, Val<A> column) const;
//
// Evaluation is eager: both arms of a `select` are formed. So every read, lookup, shift and divisor
// must be valid whichever arm is taken, and no step may leave 64 bits. Every partial result of a
// Fold::Sum is a working value; a Fold::Min or Fold::Max is only known to be one of its terms.
#pragma once

#include "dialect/ops/Constants.h"
#include "dialect/ops/Interval.h"

#include <concepts>

namespace waiops::ops {

enum class Round : uint8_t { HalfUp, HalfEven, HalfAway, Floor, Trunc, Double };
enum class Fold { Sum, Min, Max };

/// How an element of the result depends on the operands, which is what fusion needs to know.
enum class Access {
  Pointwise,   ///< On elements at its own position, in channels that its own channel decides.
  Gather,      ///< It is one element of an operand, or a constant.
  Window,      ///< On several elements, through `fold` or several reads.
  Contraction, ///< A sum of products.
  Reduction,   ///< On statistics of whole planes.
};

template <class A> using Val = typename A::Value;

template <class A> struct Point {
  Val<A> channel, row, column;
};

template <class A>
concept Evaluator = requires(A a, Val<A> x, typename A::Bool test, int64_t number, int index,
                             const Constants &list, Val<A> (*body)(Val<A>)) {
  { a.literal(number) } -> std::same_as<Val<A>>;
  x + x, x - x, x * x, x + number, x - number, x * number;
  a.min(x, x), a.max(x, x), a.bitAnd(x, x);
  a.shiftLeft(x, x), a.shiftRight(x, x); // by 0..63; to the right it rounds toward -∞
  a.quotient(x, x), a.remainder(x, x);   // of n >= 0 by d >= 1
  a.isqrt(x);                            // of x >= 0
  a.roundingShift(x, x, Round::HalfUp);  // R(n, 2^shift); ops::roundingShift is the definition
  a.saturate(x, Interval{});             // ops::clamp is the definition

  a.less(x, x), a.equal(x, x), a.both(test, test), a.either(test, test), a.negate(test);
  a.select(test, x, x);
  a.fold(Fold::Sum, x, body); // over body(0) ... body(x - 1), with x >= 1

  a.read(index, Point<A>{x, x, x}); // an element of operand number `index`
  a.height(index), a.width(index);  // that operand's sides
  a.scalar(index);                  // the decode's scalar number `index`
  a.lookup(list, x);
  a.statistic(index, x, x); // at a channel and a column

  // Whether x·y is sure to fit 64 bits. A rule may then take a shorter way to the same value.
  { a.knowsProductFits(x, x) } -> std::same_as<bool>;

  // Promises, which return their argument and add to what is known of it. Kernels are narrowed by
  // them, and the interpreter checks them under --check-bounds.
  a.within(x, Interval{});
  a.working(x); // in the hull of 0 and the operator's bounds and working values, products aside
  a.product(x); // in the hull of 0 and its products (SPEC §3)
};

template <class A> Val<A> clamp(A &a, Val<A> x, Val<A> lo, Val<A> hi) {
  return a.min(a.max(x, lo), hi);
}

/// The shape rule is generic in the same way, over the kind of size `S::Value`:
///
///   template <class S> Sides<S> sides(S &s, std::span<const Sides<S>> operands) const;
///
/// All results of one operator have the same sides.
template <class S> struct Sides {
  Val<S> height, width;
};

/// Conditions are raised in the order in which SPEC §6 checks them. In a message, "{0}" and "{1}"
/// stand for the two values compared.
template <class S>
concept Sizer = requires(S s, Val<S> x, int64_t number, int index, std::string_view message) {
  { s.literal(number) } -> std::same_as<Val<S>>;
  x + x, x - x, x * x, x + number, x - number, x * number;
  s.min(x, x), s.max(x, x), s.floorDivide(x, number), s.modulo(x, number);
  s.cropStart(index), s.cropLength(index, x); // from a scalar; `x` is the room left (SPEC §5.7)
  s.fixedHeight(number);                      // that number of rows, of which a band may have fewer
  s.formsSide(x, message), s.formsElements(x, message);          // too_large
  s.requireAtMost(x, x, message), s.requireEqual(x, x, message); // geometry_mismatch
};

} // namespace waiops::ops
