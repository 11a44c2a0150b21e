// concat, take and expand (SPEC §4): the moves that choose among channels. Internal.
#pragma once

#include "dialect/ops/Pointwise.h"

namespace waiops::ops {

struct Concat {
  static constexpr std::string_view kName = "concat";
  static constexpr Access kAccess = Access::Gather;
  static constexpr Arity kArity{1, kLargest};

  /// The result's channel at which each operand starts, and last the number of them all.
  std::vector<int64_t> starts;

  int operands() const { return int(starts.size()) - 1; }

  Fields fields() { return {}; }

  int64_t connect(Wiring &w) {
    starts = {0};
    for (int64_t count : w.channels)
      starts.push_back(starts.back() + count);
    return starts.back();
  }

  template <class S> Sides<S> sides(S &s, std::span<const Sides<S>> all) const {
    return equalSides(s, all);
  }

  template <class B> void bound(B &b) const {
    b.eachChannel([&](int64_t channel) {
      auto operand = int(std::ranges::upper_bound(starts, channel) - starts.begin()) - 1;
      return b.operand(operand, channel - starts[operand]);
    });
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    return join(a, at, [&](int operand, Point<A> there) { return a.read(operand, there); });
  }

  /// `read` gives an element of an operand.
  template <class A> Val<A> join(A &a, Point<A> at, auto read) const {
    // An operand that is not the one taken is still read at adjacent channels, so that a kernel
    // can fetch whole words.
    auto from = [&](int operand) {
      int64_t count = starts[operand + 1] - starts[operand];
      Val<A> ahead = at.channel + (count - starts[operand] % count) % count;
      return read(operand, Point<A>{a.remainder(ahead, a.literal(count)), at.row, at.column});
    };
    Val<A> value = from(0);
    for (int operand = 1; operand < operands(); ++operand) {
      auto earlier = a.less(at.channel, a.literal(starts[operand]));
      value = a.select(earlier, value, from(operand));
    }
    return value;
  }
};

struct Take : Pointwise<1> {
  static constexpr std::string_view kName = "take";

  Constants indices;

  Fields fields() {
    return {required("indices", &indices, {0, kMaxChannels - 1}).entries(kChannelsRange)};
  }

  int64_t connect(Wiring &w) {
    int64_t highest = indices.range().hi;
    w.require(highest < w.channels[0], "indices has ", highest, ", and must be below the ",
              w.channels[0], " channels of the operand");
    return indices.size();
  }

  template <class B> void bound(B &b) const {
    b.eachChannel([&](int64_t channel) { return b.operand(0, indices[channel]); });
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    return a.read(0, Point<A>{perChannel(a, indices, at.channel), at.row, at.column});
  }
};

/// The operands are x and ref; only the shape of ref is used.
struct Expand {
  static constexpr std::string_view kName = "expand";
  static constexpr Access kAccess = Access::Gather;
  static constexpr Arity kArity{2, 2};

  int64_t inputChannels = 0;

  Fields fields() { return {}; }

  int64_t connect(Wiring &w) {
    inputChannels = w.channels[0];
    w.require(inputChannels == 1 || inputChannels == w.channels[1], "operand 0 has ", inputChannels,
              " channels, and must have 1 or ", w.channels[1]);
    return w.channels[1];
  }

  template <class S> Sides<S> sides(S &s, std::span<const Sides<S>> operands) const {
    return onEachAxis<S>([&](Axis axis) {
      Val<S> side = sideOf(operands[0], axis), wanted = sideOf(operands[1], axis);
      // The right-hand side is 1 when `side` is, and `wanted` otherwise.
      s.requireEqual(side, s.min((side - 1) * wanted + 1, wanted),
                     byAxis(axis, "the height is {0}, and must be 1 or {1}",
                            "the width is {0}, and must be 1 or {1}"));
      return wanted;
    });
  }

  template <class B> void bound(B &b) const {
    b.eachChannel([&](int64_t channel) { return b.operand(0, inputChannels == 1 ? 0 : channel); });
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    return a.read(0, Point<A>{inputChannels == 1 ? a.literal(0) : at.channel,
                              nearest(a, Rows, at.row), nearest(a, Columns, at.column)});
  }
};

} // namespace waiops::ops
