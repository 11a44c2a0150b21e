// gram and apply (SPEC §4): the two products of attention across channels. Internal.
#pragma once

#include "dialect/ops/Geometry.h"
#include "dialect/ops/Range.h"
#include "dialect/ops/Wiring.h"

namespace waiops::ops {

/// Two operands whose channels are cut into the same groups.
struct Grouped {
  static constexpr Arity kArity{2, 2};

  int64_t groups = 1;
  int64_t channels = 0;

  /// `d` in SPEC §4.
  int64_t groupSize() const { return channels / groups; }

  Fields fields() { return {optional("groups", &groups, kChannelsRange)}; }

  int64_t connect(Wiring &w) {
    channels = w.sameChannels();
    w.requireDivides("groups", groups, channels);
    return channels;
  }

protected:
  template <class A> Val<A> firstOfGroup(A &a, Val<A> channel) const {
    return groupOf(a, channel, channels, groups) * groupSize();
  }
};

struct Gram : Grouped {
  static constexpr std::string_view kName = "gram";
  static constexpr Access kAccess = Access::Reduction;

  int64_t positions = 0; ///< `N` in SPEC §3.

  int statistics() const { return 1; }
  int64_t statisticWidth() const { return groupSize(); }
  Fold statisticFold(int) const { return Fold::Sum; }

  template <class S> Sides<S> sides(S &s, std::span<const Sides<S>> operands) const {
    equalSides(s, operands);
    return {s.literal(1), s.literal(groupSize())};
  }

  template <class B> void bound(B &b) const {
    std::vector<Range<B>> right;
    for (int64_t group = 0; group < groups; ++group)
      right.push_back(hullOfChannels(b, 1, group * groupSize(), groupSize()));
    b.eachChannel([&](int64_t channel) {
      Range<B> product = multiply(b, b.operand(0, channel), right[channel / groupSize()]);
      return withZero(b, product) * positions;
    });
  }

  template <class A> Val<A> term(A &a, int, Point<A> at, Val<A> column) const {
    Val<A> left = a.read(0, at);
    Val<A> right = a.read(1, Point<A>{firstOfGroup(a, at.channel) + column, at.row, at.column});
    return a.working(left * right);
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    return a.working(a.statistic(0, at.channel, at.column));
  }
};

/// The operands are the matrices m and the vectors v.
struct Apply : Grouped {
  static constexpr std::string_view kName = "apply";
  static constexpr Access kAccess = Access::Contraction;

  int64_t connect(Wiring &w) {
    Grouped::connect(w);
    w.channelPairs = channels * groupSize();
    return channels;
  }

  template <class S> Sides<S> sides(S &s, std::span<const Sides<S>> operands) const {
    s.requireEqual(operands[0].height, s.literal(1), "the matrix's height is {0}, and must be {1}");
    s.requireEqual(operands[0].width, s.literal(groupSize()),
                   "the matrix's width is {0}, and must be {1}");
    return operands[1];
  }

  template <class B> void bound(B &b) const {
    b.eachChannel([&](int64_t channel) {
      int64_t first = channel - channel % groupSize();
      Range<B> sum = exactly(b, 0), weight = b.operand(0, channel);
      for (int64_t input = first; input < first + groupSize(); ++input)
        sum = sum + withZero(b, multiply(b, weight, b.operand(1, input)));
      return sum;
    });
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    Val<A> zero = a.literal(0), first = firstOfGroup(a, at.channel);
    return sumOver(a, groupSize(), [&](Val<A> index) {
      Val<A> weight = a.read(0, Point<A>{at.channel, zero, index});
      Val<A> x = a.read(1, Point<A>{first + index, at.row, at.column});
      return a.working(weight * x);
    });
  }
};

} // namespace waiops::ops
