// crop and crop_to (SPEC §4). Internal.
#pragma once

#include "dialect/ops/PlaneMove.h"

namespace waiops::ops {

struct Crop : PlaneMove {
  static constexpr std::string_view kName = "crop";

  IntegerOrScalar y, x, h, w;

  Fields fields() {
    return {required("y", &y, kOffsetRange), required("x", &x, kOffsetRange),
            required("h", &h, kSideRange), required("w", &w, kSideRange)};
  }

  template <class S> Sides<S> sides(S &s, std::span<const Sides<S>> operands) const {
    return onEachAxis<S>([&](Axis axis) {
      const IntegerOrScalar &from = axis == Rows ? y : x, &count = axis == Rows ? h : w;
      Val<S> start = from.scalar ? s.cropStart(from.scalar->index) : s.literal(from.value);
      s.requireAtMost(
          s.literal(0), start,
          byAxis(axis, "y is {1}, and must be at least {0}", "x is {1}, and must be at least {0}"));
      // Unlike start + length, this cannot pass 64 bits.
      Val<S> room = sideOf(operands[0], axis) - start;
      Val<S> length =
          count.scalar ? s.cropLength(count.scalar->index, room) : s.literal(count.value);
      s.requireAtMost(
          s.literal(1), length,
          byAxis(axis, "h is {1}, and must be at least {0}", "w is {1}, and must be at least {0}"));
      s.requireAtMost(length, room,
                      byAxis(axis, "h is {0}, and must be at most the height less y, which is {1}",
                             "w is {0}, and must be at most the width less x, which is {1}"));
      return axis == Rows && !count.scalar ? s.fixedHeight(count.value) : length;
    });
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    auto start = [&](const IntegerOrScalar &from) {
      return from.scalar ? a.within(a.scalar(from.scalar->index), kOffsetRange)
                         : a.literal(from.value);
    };
    return a.read(0, Point<A>{at.channel, at.row + start(y), at.column + start(x)});
  }
};

/// The operands are x and ref; only the sides of ref are used.
struct CropTo : PlaneMove {
  static constexpr std::string_view kName = "crop_to";
  static constexpr Arity kArity{2, 2};

  template <class S> Sides<S> sides(S &s, std::span<const Sides<S>> operands) const {
    s.requireAtMost(operands[1].height, operands[0].height,
                    "the height is {1}, and must be at least the reference's, which is {0}");
    s.requireAtMost(operands[1].width, operands[0].width,
                    "the width is {1}, and must be at least the reference's, which is {0}");
    return operands[1];
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const { return a.read(0, at); }
};

} // namespace waiops::ops
