// abs, isqrt, clamp and bucketize (SPEC §4). Internal.
#pragma once

#include "dialect/ops/Pointwise.h"

#include <bit>

namespace waiops::ops {

struct Abs : Pointwise<1> {
  static constexpr std::string_view kName = "abs";

  template <class B> void bound(B &b) const {
    b.eachChannel([&](int64_t channel) { return magnitude(b, b.operand(0, channel)); });
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    Val<A> x = a.read(0, at);
    return a.working(a.max(x, a.literal(0) - x));
  }
};

struct Isqrt : Pointwise<1> {
  static constexpr std::string_view kName = "isqrt";

  template <class B> void bound(B &b) const {
    b.eachChannel([&](int64_t channel) {
      Range<B> x = needAtLeast(b, 0, b.operand(0, channel), 0);
      return Range<B>{b.isqrt(x.lo), b.isqrt(x.hi)};
    });
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    return a.working(a.isqrt(a.read(0, at)));
  }
};

/// `Op` supplies `scalar`, a function of one element that never falls.
template <class Op> struct Rising : Pointwise<1> {
  template <class B> void bound(B &b) const {
    b.eachChannel([&](int64_t channel) {
      Range<B> x = b.operand(0, channel);
      return Range<B>{self().scalar(b, x.lo), self().scalar(b, x.hi)};
    });
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    return self().scalar(a, a.read(0, at));
  }

private:
  const Op &self() const { return static_cast<const Op &>(*this); }
};

struct Clamp : Rising<Clamp> {
  static constexpr std::string_view kName = "clamp";

  std::optional<int64_t> lo, hi;

  Fields fields() { return {optional("lo", &lo).working(), optional("hi", &hi).working()}; }

  void checkFields(Requirements &r) const {
    if (lo && hi)
      r.require(*lo <= *hi, "lo is ", *lo, ", and must be at most hi, which is ", *hi);
  }

  template <class A> Val<A> scalar(A &a, Val<A> x) const {
    if (lo && hi)
      return a.saturate(x, {*lo, *hi});
    return lo ? a.max(x, a.literal(*lo)) : hi ? a.min(x, a.literal(*hi)) : x;
  }
};

struct Bucketize : Rising<Bucketize> {
  static constexpr std::string_view kName = "bucketize";

  Constants thresholds;

  Fields fields() { return {required("thresholds", &thresholds).tensor().entries({1, 65536})}; }

  void checkFields(Requirements &r) const {
    for (int64_t index = 1; index < thresholds.size(); ++index)
      r.require(thresholds[index - 1] <= thresholds[index], "thresholds has ", thresholds[index],
                " after ", thresholds[index - 1], ", and must never fall");
  }

  /// A binary search, of at most 17 steps.
  template <class A> Val<A> scalar(A &a, Val<A> x) const {
    Val<A> count = a.literal(0), all = a.literal(thresholds.size());
    for (auto step = int64_t(std::bit_floor(uint64_t(thresholds.size()))); step > 0; step /= 2) {
      Val<A> further = a.min(count + step, all);
      count = a.select(a.less(x, a.lookup(thresholds, further - 1)), count, further);
    }
    return count;
  }
};

} // namespace waiops::ops
