// pixel_shuffle, subpos_merge and their inverses (SPEC §4). Internal.
#pragma once

#include "dialect/ops/PlaneMove.h"

namespace waiops::ops {

/// Relates a fine plane to the factor² coarse planes that interleave in it.
struct Interleaving {
  int64_t factor;

  int64_t phases() const { return factor * factor; }

  template <class S> Sides<S> fineSides(S &s, Sides<S> coarse) const {
    return formSides<S>(s, {coarse.height * factor, coarse.width * factor});
  }

  template <class S> Sides<S> coarseSides(S &s, Sides<S> fine) const {
    return onEachAxis<S>([&](Axis axis) {
      Val<S> side = sideOf(fine, axis), coarse = s.floorDivide(side + (factor - 1), factor);
      s.requireEqual(side, coarse * factor,
                     byAxis(axis, "the height is {0}, and the next that divides evenly is {1}",
                            "the width is {0}, and the next that divides evenly is {1}"));
      return coarse;
    });
  }

  /// The point in the coarse planes, with the plane's number for its channel.
  template <class A> Point<A> coarsePoint(A &a, Point<A> fine) const {
    Val<A> step = a.literal(factor);
    Val<A> firstOfRow = a.remainder(fine.row, step) * factor;
    return {firstOfRow + a.remainder(fine.column, step), a.quotient(fine.row, step),
            a.quotient(fine.column, step)};
  }

  /// The point in the fine plane that `coarse` of plane number `phase` is.
  template <class A> Point<A> finePoint(A &a, Point<A> coarse, Val<A> phase) const {
    Val<A> step = a.literal(factor);
    Val<A> top = distance(a, coarse.row, factor), left = distance(a, coarse.column, factor);
    return {coarse.channel, top + a.quotient(phase, step), left + a.remainder(phase, step)};
  }
};

struct PixelShuffle : Interleaving {
  static constexpr std::string_view kName = "pixel_shuffle";
  static constexpr Access kAccess = Access::Gather;
  static constexpr Arity kArity{1, 1};

  PixelShuffle() : Interleaving{1} {}

  Fields fields() { return {required("factor", &factor, kFactorRange)}; }

  int64_t connect(Wiring &w) {
    w.requireDivides("the square of factor", phases(), w.channels[0]);
    return w.channels[0] / phases();
  }

  template <class S> Sides<S> sides(S &s, std::span<const Sides<S>> operands) const {
    return fineSides(s, operands[0]);
  }

  template <class B> void bound(B &b) const {
    b.eachChannel(
        [&](int64_t channel) { return hullOfChannels(b, 0, channel * phases(), phases()); });
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    Point<A> from = coarsePoint(a, at);
    return a.read(0, Point<A>{at.channel * phases() + from.channel, from.row, from.column});
  }
};

struct PixelUnshuffle : Interleaving {
  static constexpr std::string_view kName = "pixel_unshuffle";
  static constexpr Access kAccess = Access::Gather;
  static constexpr Arity kArity{1, 1};

  PixelUnshuffle() : Interleaving{1} {}

  Fields fields() { return {required("factor", &factor, kFactorRange)}; }
  int64_t connect(Wiring &w) { return w.channels[0] * phases(); }

  template <class S> Sides<S> sides(S &s, std::span<const Sides<S>> operands) const {
    return coarseSides(s, operands[0]);
  }

  template <class B> void bound(B &b) const {
    b.eachChannel([&](int64_t channel) { return b.operand(0, channel / phases()); });
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    Val<A> count = a.literal(phases());
    Point<A> coarse{a.quotient(at.channel, count), at.row, at.column};
    return a.read(0, finePoint(a, coarse, a.remainder(at.channel, count)));
  }
};

inline constexpr Interleaving kSubpositions{2};

struct SubposSplit : PlaneMove {
  static constexpr std::string_view kName = "subpos_split";
  static constexpr Arity kArity{1, 1, 4};

  template <class S> Sides<S> sides(S &s, std::span<const Sides<S>> operands) const {
    return kSubpositions.coarseSides(s, operands[0]);
  }

  template <class A> Val<A> element(A &a, int result, Point<A> at) const {
    return a.read(0, kSubpositions.finePoint(a, at, a.literal(result)));
  }
};

struct SubposMerge : PlaneMove {
  static constexpr std::string_view kName = "subpos_merge";
  static constexpr Arity kArity{4, 4};

  int64_t connect(Wiring &w) { return w.sameChannels(); }

  template <class S> Sides<S> sides(S &s, std::span<const Sides<S>> operands) const {
    Sides<S> merged = kSubpositions.fineSides(s, operands[0]);
    equalSides(s, operands);
    return merged;
  }

  template <class B> void bound(B &b) const {
    b.eachChannel([&](int64_t channel) {
      Range<B> all = b.operand(0, channel);
      for (int operand = 1; operand < 4; ++operand)
        all = hull(b, all, b.operand(operand, channel));
      return all;
    });
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    Point<A> coarse = kSubpositions.coarsePoint(a, at);
    Point<A> from{at.channel, coarse.row, coarse.column};
    Val<A> value = a.read(0, from);
    for (int operand = 1; operand < 4; ++operand) {
      auto chosen = a.equal(coarse.channel, a.literal(operand));
      value = a.select(chosen, a.read(operand, from), value);
    }
    return value;
  }
};

} // namespace waiops::ops
