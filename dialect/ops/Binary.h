// add, sub, mul, min, max and div (SPEC §4). Internal.
#pragma once

#include "dialect/ops/Pointwise.h"
#include "dialect/ops/Rounding.h"

namespace waiops::ops {

/// `Op` supplies `scalar`, its meaning on two elements, and `range`, its bound on two intervals.
template <class Op> struct Binary : Pointwise<2> {
  template <class B> void bound(B &b) const {
    b.eachChannel([&](int64_t channel) {
      return self().range(b, b.operand(0, channel), b.operand(1, channel));
    });
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    Val<A> x = a.read(0, at), y = a.read(1, at);
    return a.working(self().scalar(a, x, y));
  }

private:
  const Op &self() const { return static_cast<const Op &>(*this); }
};

struct Add : Binary<Add> {
  static constexpr std::string_view kName = "add";

  template <class A> Val<A> scalar(A &, Val<A> x, Val<A> y) const { return x + y; }
  template <class B> Range<B> range(B &, Range<B> x, Range<B> y) const { return x + y; }
};

struct Sub : Binary<Sub> {
  static constexpr std::string_view kName = "sub";

  template <class A> Val<A> scalar(A &, Val<A> x, Val<A> y) const { return x - y; }
  template <class B> Range<B> range(B &, Range<B> x, Range<B> y) const { return x - y; }
};

struct Mul : Binary<Mul> {
  static constexpr std::string_view kName = "mul";

  bool squares = false; ///< Whether both operands are one tensor.

  int64_t connect(Wiring &w) {
    squares = w.oneTensor;
    return w.sameChannels();
  }

  template <class A> Val<A> scalar(A &, Val<A> x, Val<A> y) const { return x * y; }
  template <class B> Range<B> range(B &b, Range<B> x, Range<B> y) const {
    return squares ? square(b, x) : multiply(b, x, y);
  }
};

struct Min : Binary<Min> {
  static constexpr std::string_view kName = "min";

  template <class A> Val<A> scalar(A &a, Val<A> x, Val<A> y) const { return a.min(x, y); }
  template <class B> Range<B> range(B &b, Range<B> x, Range<B> y) const {
    return {b.min(x.lo, y.lo), b.min(x.hi, y.hi)};
  }
};

struct Max : Binary<Max> {
  static constexpr std::string_view kName = "max";

  template <class A> Val<A> scalar(A &a, Val<A> x, Val<A> y) const { return a.max(x, y); }
  template <class B> Range<B> range(B &b, Range<B> x, Range<B> y) const {
    return {b.max(x.lo, y.lo), b.max(x.hi, y.hi)};
  }
};

struct Div : Binary<Div> {
  static constexpr std::string_view kName = "div";

  Round round = Round::HalfUp;

  Fields fields() { return {roundField(round)}; }

  template <class A> Val<A> scalar(A &a, Val<A> x, Val<A> y) const {
    return roundedQuotient(a, x, y, round);
  }
  template <class B> Range<B> range(B &b, Range<B> x, Range<B> y) const {
    return atCorners(b, x, needAtLeast(b, 1, y, 1),
                     [&](Val<B> n, Val<B> d) { return scalar(b, n, d); });
  }
};

} // namespace waiops::ops
