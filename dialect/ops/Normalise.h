// l2norm and softmax (SPEC §4): each element over a statistic of its plane. Internal.
#pragma once

#include "dialect/ops/Pointwise.h"
#include "dialect/ops/Rounding.h"

namespace waiops::ops {

struct Normalisation : Pointwise<1> {
  static constexpr Access kAccess = Access::Reduction;

  int64_t bits = 0;
  Round round = Round::HalfUp;
  int64_t positions = 0; ///< `N` in SPEC §3.

  /// 2^bits: what stands for 1 in the result.
  int64_t unit() const { return int64_t{1} << bits; }
  int64_t statisticWidth() const { return 1; }

  Fields fields() { return {required("bits", &bits, kBitsRange), roundField(round)}; }

protected:
  template <class A> Val<A> ratio(A &a, Val<A> part, Val<A> whole) const {
    return a.working(roundedQuotient(a, a.working(part * unit()), whole, round));
  }
};

struct L2norm : Normalisation {
  static constexpr std::string_view kName = "l2norm";

  int statistics() const { return 1; }
  Fold statisticFold(int) const { return Fold::Sum; }

  template <class B> void bound(B &b) const {
    b.eachChannel([&](int64_t channel) {
      Range<B> x = b.operand(0, channel);
      b.forms(square(b, x) * positions);
      b.forms(x * unit());
      Val<B> zero = b.literal(0);
      return Range<B>{b.select(b.less(x.lo, zero), b.literal(-unit()), zero),
                      b.select(b.less(zero, x.hi), b.literal(unit()), zero)};
    });
  }

  template <class A> Val<A> term(A &a, int, Point<A> at, Val<A>) const {
    Val<A> x = a.read(0, at);
    return a.within(a.working(x * x), kNonNegative);
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    Val<A> squares = a.within(a.working(a.statistic(0, at.channel, a.literal(0))), kNonNegative);
    Val<A> root = a.isqrt(squares);
    Val<A> norm = a.max(root, a.literal(1));
    return a.within(ratio(a, a.read(0, at), norm), {-unit(), unit()});
  }
};

/// Its statistics are the greatest element, and then the sum of the exponentials.
struct Softmax : Normalisation {
  static constexpr std::string_view kName = "softmax";

  Constants values;
  int64_t shift = 0;

  int statistics() const { return 2; }
  Fold statisticFold(int k) const { return k == 0 ? Fold::Max : Fold::Sum; }

  Fields fields() {
    Fields all = Normalisation::fields();
    all.push_back(optional("shift", &shift, kShiftRange));
    all.push_back(required("values", &values, kNonNegative).tensor().entries(kTableLengthRange));
    return all;
  }

  void checkFields(Requirements &r) const {
    r.require(values[0] >= 1, "values starts with ", values[0], ", and must start with at least 1");
  }

  template <class B> void bound(B &b) const {
    Range<B> greatest = exactly(b, values.hullWithZero().hi);
    b.eachChannel([&](int64_t channel) {
      Range<B> x = b.operand(0, channel);
      b.forms(Range<B>{x.hi - x.lo, x.hi - x.lo});
      b.forms(greatest * positions);
      b.forms(greatest * unit());
      return Range<B>{b.literal(0), b.literal(unit())};
    });
  }

  template <class A> Val<A> term(A &a, int k, Point<A> at, Val<A>) const {
    return k == 0 ? a.read(0, at) : exponential(a, at);
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    // The greatest element gives values[0], so the sum is at least 1.
    Val<A> sum = a.within(a.working(a.statistic(1, at.channel, a.literal(0))), kPositive);
    return a.within(ratio(a, exponential(a, at), sum), {0, unit()});
  }

private:
  template <class A> Val<A> exponential(A &a, Point<A> at) const {
    Val<A> greatest = a.statistic(0, at.channel, a.literal(0));
    Val<A> gap = a.within(a.working(greatest - a.read(0, at)), kNonNegative);
    Val<A> steps = a.shiftRight(gap, a.literal(shift));
    return a.lookup(values, a.min(steps, a.literal(values.size() - 1)));
  }
};

} // namespace waiops::ops
