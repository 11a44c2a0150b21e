// warp (SPEC §4). Internal.
#pragma once

#include "dialect/ops/Pointwise.h"

namespace waiops::ops {

/// The operands are x and the flow, whose channels are dx and dy.
struct Warp : Pointwise<2> {
  static constexpr std::string_view kName = "warp";
  static constexpr Access kAccess = Access::Window;

  int64_t frac = 0;

  /// `F` in SPEC §4.
  int64_t unit() const { return int64_t{1} << frac; }

  Fields fields() { return {optional("frac", &frac, {0, 8})}; }

  int64_t connect(Wiring &w) {
    w.requireChannels(1, 2);
    return w.channels[0];
  }

  template <class B> void bound(B &b) const {
    b.eachChannel([&](int64_t channel) { return b.operand(0, channel) * (unit() * unit()); });
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    Neighbours<A> rows = neighbours(a, Rows, at), columns = neighbours(a, Columns, at);
    return blend(a, rows, [&](Val<A> row) {
      return blend(a, columns,
                   [&](Val<A> column) { return a.read(0, Point<A>{at.channel, row, column}); });
    });
  }

private:
  template <class A> struct Neighbours {
    Val<A> before, after;
    Val<A> part; ///< How far past `before` the sample is, in units of 1/F.
  };

  /// The flow is split into whole pixels and a part first, as s·F + dx could wrap.
  template <class A> Neighbours<A> neighbours(A &a, Axis axis, Point<A> at) const {
    Val<A> flow = a.read(1, Point<A>{a.literal(axis == Rows ? 1 : 0), at.row, at.column});
    Val<A> whole = a.shiftRight(flow, a.literal(frac));
    Val<A> farBack = a.literal(-kMaxSide), farOn = a.literal(kMaxSide);
    Val<A> position = (axis == Rows ? at.row : at.column) + clamp(a, whole, farBack, farOn);
    // Past an edge both neighbours are that edge, so the part no longer matters.
    return {nearest(a, axis, position), nearest(a, axis, position + 1),
            a.bitAnd(flow, a.literal(unit() - 1))};
  }

  template <class A, class Function>
  Val<A> blend(A &a, const Neighbours<A> &pair, Function sample) const {
    if (frac == 0)
      return sample(pair.before);
    Val<A> rest = a.literal(unit()) - pair.part;
    Val<A> before = a.working(sample(pair.before) * rest);
    Val<A> after = a.working(sample(pair.after) * pair.part);
    return a.working(before + after);
  }
};

} // namespace waiops::ops
