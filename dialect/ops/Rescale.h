// rescale and leaky (SPEC §4): a product, then a rounding shift. Internal.
#pragma once

#include "dialect/ops/Pointwise.h"

namespace waiops::ops {

/// Each list is absent, or has one entry, or one for each channel.
struct Scaling : Pointwise<1> {
  Constants mul, shift;
  Round round = Round::HalfUp;

  int64_t connect(Wiring &w) {
    w.requirePerChannel("mul", mul);
    w.requirePerChannel("shift", shift);
    return w.channels[0];
  }

protected:
  template <class A> Val<A> shifted(A &a, Val<A> channel, Val<A> product) const {
    return shift.empty() ? product : a.roundingShift(product, perChannel(a, shift, channel), round);
  }

  template <class B> Range<B> formProduct(B &b, Val<B> channel, Range<B> x) const {
    Val<B> factor = perChannel(b, mul, channel, 1);
    Range<B> product = between(b, x.lo * factor, x.hi * factor);
    b.formsProduct(product);
    return product;
  }

  template <class B> Range<B> shiftedEnds(B &b, Val<B> channel, Range<B> product) const {
    return atEnds(b, product, [&](Val<B> end) { return shifted(b, channel, end); });
  }
};

struct Rescale : Scaling {
  static constexpr std::string_view kName = "rescale";

  Constants add;

  Fields fields() {
    return {optional("mul", &mul).working(), optional("add", &add).product(),
            optional("shift", &shift, kShiftRange), optional("round", word(round, kRoundNames))};
  }

  int64_t connect(Wiring &w) {
    w.requirePerChannel("add", add);
    return Scaling::connect(w);
  }

  template <class B> void bound(B &b) const {
    b.eachChannel([&](int64_t number) {
      Val<B> channel = b.literal(number), addend = perChannel(b, add, channel);
      Range<B> sum = formProduct(b, channel, b.operand(0, number)) + Range<B>{addend, addend};
      b.formsProduct(sum);
      return shiftedEnds(b, channel, sum);
    });
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    Val<A> x = a.read(0, at);
    Val<A> product = mul.empty() ? x : a.product(x * perChannel(a, mul, at.channel));
    Val<A> sum = add.empty() ? product : a.product(product + perChannel(a, add, at.channel));
    return a.working(shifted(a, at.channel, sum));
  }
};

struct Leaky : Scaling {
  static constexpr std::string_view kName = "leaky";

  /// Whether every slope is from 0 to 1, with a multiplier of 32 bits.
  bool isGentle = false;

  Fields fields() {
    return {required("mul", &mul).working(), optional("shift", &shift, kShiftRange),
            roundField(round)};
  }

  int64_t connect(Wiring &w) {
    int64_t channels = Scaling::connect(w);
    auto entry = [](const Constants &list, int64_t channel) {
      return list.empty() ? 0 : list[std::min(channel, list.size() - 1)];
    };
    isGentle = true;
    for (int64_t channel = 0; channel < std::max(mul.size(), shift.size()); ++channel) {
      Interval slopes{0, std::min<int64_t>(INT32_MAX, int64_t{1} << entry(shift, channel))};
      isGentle = isGentle && slopes.contains(entry(mul, channel));
    }
    return channels;
  }

  template <class B> void bound(B &b) const {
    b.eachChannel([&](int64_t number) {
      Val<B> channel = b.literal(number), zero = b.literal(0);
      Range<B> x = b.operand(0, number);
      auto hasNegative = b.less(x.lo, zero), allNegative = b.less(x.hi, zero);
      // Where there is no negative part, [0, 0] stands in for it.
      Range<B> negative{b.min(x.lo, zero), b.select(hasNegative, b.min(x.hi, zero - 1), zero)};
      Range<B> scaled = shiftedEnds(b, channel, formProduct(b, channel, negative));
      Range<B> both = hull(b, scaled, Range<B>{zero, x.hi});
      return Range<B>{b.select(allNegative, scaled.lo, b.select(hasNegative, both.lo, x.lo)),
                      b.select(allNegative, scaled.hi, both.hi)};
    });
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    Val<A> x = a.read(0, at), factor = perChannel(a, mul, at.channel);
    // The scaled value is then the greater exactly when x is negative.
    if (isGentle && a.knowsProductFits(x, factor))
      return a.max(x, shifted(a, at.channel, x * factor));
    Val<A> zero = a.literal(0);
    Val<A> negative = a.min(x, zero); // the product of a positive x could pass 64 bits
    Val<A> scaled = a.working(shifted(a, at.channel, a.product(negative * factor)));
    return a.working(a.select(a.less(x, zero), scaled, x));
  }
};

} // namespace waiops::ops
