// mean and reduce (SPEC §4). Internal.
#pragma once

#include "dialect/ops/Geometry.h"
#include "dialect/ops/Range.h"
#include "dialect/ops/Rounding.h"
#include "dialect/ops/Wiring.h"

namespace waiops::ops {

struct Mean {
  static constexpr std::string_view kName = "mean";
  static constexpr Access kAccess = Access::Reduction;
  static constexpr Arity kArity{1, 1};

  Round round = Round::HalfUp;
  int64_t positions = 0; ///< `N` in SPEC §3.

  int statistics() const { return 1; }
  int64_t statisticWidth() const { return 1; }
  Fold statisticFold(int) const { return Fold::Sum; }

  Fields fields() { return {roundField(round)}; }
  int64_t connect(Wiring &w) { return w.channels[0]; }

  template <class S> Sides<S> sides(S &s, std::span<const Sides<S>>) const {
    return {s.literal(1), s.literal(1)};
  }

  template <class B> void bound(B &b) const {
    b.eachChannel([&](int64_t channel) {
      b.forms(withZero(b, b.operand(0, channel)) * positions);
      return b.operand(0, channel);
    });
  }

  template <class A> Val<A> term(A &a, int, Point<A> at, Val<A>) const { return a.read(0, at); }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    Val<A> sum = a.working(a.statistic(0, at.channel, a.literal(0)));
    Val<A> height = a.height(0), width = a.width(0);
    return a.working(roundedQuotient(a, sum, a.within(height * width, {1, positions}), round));
  }
};

struct Reduce {
  static constexpr std::string_view kName = "reduce";
  static constexpr Arity kArity{1, 1};

  enum class Kind : uint8_t { Sum, Max, Argmax };
  enum class Over : uint8_t { Channels, Positions };
  static constexpr std::string_view kKindNames[] = {"sum", "max", "argmax"};
  static constexpr std::string_view kOverNames[] = {"channels", "positions"};

  Kind kind = Kind::Sum;
  Over over = Over::Channels;
  int64_t inputChannels = 0;
  int64_t positions = 0; ///< `N` in SPEC §3.

  Access access() const { return over == Over::Positions ? Access::Reduction : Access::Window; }
  int statistics() const { return over == Over::Positions ? 1 : 0; }
  int64_t statisticWidth() const { return 1; }
  Fold statisticFold(int) const { return kind == Kind::Sum ? Fold::Sum : Fold::Max; }

  Fields fields() {
    return {required("kind", word(kind, kKindNames)), required("over", word(over, kOverNames))};
  }

  void checkFields(Requirements &r) const {
    r.require(kind != Kind::Argmax || over == Over::Channels,
              "argmax is over positions, and must be over channels");
  }

  int64_t connect(Wiring &w) {
    inputChannels = w.channels[0];
    return over == Over::Positions ? inputChannels : 1;
  }

  template <class S> Sides<S> sides(S &s, std::span<const Sides<S>> operands) const {
    return over == Over::Positions ? Sides<S>{s.literal(1), s.literal(1)} : operands[0];
  }

  template <class B> void bound(B &b) const {
    b.eachChannel([&](int64_t channel) {
      if (over == Over::Channels)
        return boundOverChannels(b);
      Range<B> x = b.operand(0, channel);
      return kind == Kind::Sum ? withZero(b, x) * positions : x;
    });
  }

  template <class A> Val<A> term(A &a, int, Point<A> at, Val<A>) const { return a.read(0, at); }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    if (over == Over::Positions)
      return a.working(a.statistic(0, at.channel, a.literal(0)));
    auto x = [&](Val<A> channel) { return a.read(0, Point<A>{channel, at.row, at.column}); };
    if (kind == Kind::Sum)
      return sumOver(a, inputChannels, x);
    Val<A> greatest = foldOver(a, Fold::Max, inputChannels, x);
    if (kind == Kind::Max)
      return a.working(greatest);
    Val<A> last = a.literal(inputChannels - 1);
    return a.working(foldOver(a, Fold::Min, inputChannels, [&](Val<A> channel) {
      return a.select(a.equal(x(channel), greatest), channel, last);
    }));
  }

private:
  template <class B> Range<B> boundOverChannels(B &b) const {
    if (kind == Kind::Argmax)
      return {b.literal(0), b.literal(inputChannels - 1)};
    Range<B> all = b.operand(0, 0), partial = withZero(b, all);
    for (int64_t channel = 1; channel < inputChannels; ++channel) {
      Range<B> x = b.operand(0, channel);
      if (kind == Kind::Sum) {
        all = all + x;
        partial = partial + withZero(b, x);
      } else {
        all = {b.max(all.lo, x.lo), b.max(all.hi, x.hi)};
      }
    }
    if (kind == Kind::Sum)
      b.forms(partial);
    return all;
  }
};

} // namespace waiops::ops
