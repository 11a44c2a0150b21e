// Positions, windows and the shape rules that several operators share. Internal.
#pragma once

#include "dialect/ops/Field.h"

namespace waiops::ops {

/// Indexes a Pair, and a Padding's leading pads.
enum Axis { Rows, Columns };

constexpr std::string_view byAxis(Axis axis, std::string_view rows, std::string_view columns) {
  return axis == Rows ? rows : columns;
}

// ---- Shape rules ----

template <class S> Val<S> sideOf(const Sides<S> &sides, Axis axis) {
  return axis == Rows ? sides.height : sides.width;
}

template <class S, class Function> Sides<S> onEachAxis(Function function) {
  return {function(Rows), function(Columns)};
}

/// Holds both sides to their cap, and returns them.
template <class S> Sides<S> formSides(S &s, Sides<S> sides) {
  s.formsSide(sides.height, "it forms a height of {0}, and the most allowed is {1}");
  s.formsSide(sides.width, "it forms a width of {0}, and the most allowed is {1}");
  return sides;
}

template <class S> Sides<S> equalSides(S &s, std::span<const Sides<S>> operands) {
  for (const Sides<S> &other : operands.subspan(1)) {
    s.requireEqual(operands[0].height, other.height, "heights {0} and {1} must be equal");
    s.requireEqual(operands[0].width, other.width, "widths {0} and {1} must be equal");
  }
  return operands[0];
}

template <class S> Sides<S> formPadded(S &s, Sides<S> sides, const Padding &pad) {
  return formSides<S>(s, {sides.height + (pad[0] + pad[2]), sides.width + (pad[1] + pad[3])});
}

// ---- Positions ----

template <class A> Val<A> sideOf(A &a, int operand, Axis axis) {
  return axis == Rows ? a.height(operand) : a.width(operand);
}

/// The position along an axis of the first operand that is nearest to `position`.
template <class A> Val<A> nearest(A &a, Axis axis, Val<A> position) {
  Val<A> zero = a.literal(0);
  return clamp(a, position, zero, sideOf(a, 0, axis) - 1);
}

/// A distance along a side, which the walk has held to the cap on sides.
template <class A> Val<A> distance(A &a, Val<A> steps, int64_t stepLength) {
  return stepLength == 1 ? steps : a.within(steps * stepLength, kOffsetRange);
}

/// A position that is safe to read, and whether it is the one that was asked for.
template <class A> struct Place {
  Val<A> position;
  std::optional<typename A::Bool> inside; ///< Absent when it always is.

  /// `value` where the position was inside, and `otherwise` elsewhere.
  Val<A> mask(A &a, Val<A> value, int64_t otherwise = 0) const {
    return inside ? a.select(*inside, value, a.literal(otherwise)) : value;
  }
};

template <class A> Place<A> placeOf(A &a, Axis axis, Val<A> position) {
  Val<A> safe = nearest(a, axis, position);
  return {safe, a.equal(safe, position)};
}

/// Where a position along a padded axis lies in the first operand.
template <class A> Place<A> unpad(A &a, Axis axis, Val<A> position, const Padding &pad) {
  if (pad[axis] == 0 && pad[axis + 2] == 0)
    return {position, std::nullopt};
  return placeOf(a, axis, position - pad[axis]);
}

/// `a.fold` over a count that the graph fixes.
template <class A, class Body> Val<A> foldOver(A &a, Fold fold, int64_t count, Body body) {
  return count == 1 ? body(a.literal(0)) : a.fold(fold, a.literal(count), body);
}

template <class A, class Body> Val<A> sumOver(A &a, int64_t count, Body body) {
  return a.working(foldOver(a, Fold::Sum, count, body));
}

/// The group that a channel is in, when `channels` are cut into `groups`.
template <class A> Val<A> groupOf(A &a, Val<A> channel, int64_t channels, int64_t groups) {
  if (groups == 1)
    return a.literal(0);
  return groups == channels ? channel : a.quotient(channel, a.literal(channels / groups));
}

/// A kernel that slides over the first operand.
struct Window {
  Pair kernel{}, stride{1, 1}, dilation{1, 1};
  Padding pad{};

  /// `ke` in SPEC §4.
  int64_t extent(Axis axis) const { return (kernel[axis] - 1) * dilation[axis] + 1; }

  template <class S> Sides<S> slide(S &s, Sides<S> operand) const {
    Sides<S> padded = formPadded(s, operand, pad);
    return onEachAxis<S>([&](Axis axis) {
      s.requireAtMost(s.literal(extent(axis)), sideOf(padded, axis),
                      byAxis(axis, "the padded height is {1}, and the kernel needs {0}",
                             "the padded width is {1}, and the kernel needs {0}"));
      return s.floorDivide(sideOf(padded, axis) - extent(axis), stride[axis]) + 1;
    });
  }

  /// What tap number `tap` reads for the result's position `at`.
  template <class A> Place<A> source(A &a, Axis axis, Val<A> at, Val<A> tap) const {
    Val<A> start = distance(a, at, stride[axis]);
    return unpad(a, axis, start + distance(a, tap, dilation[axis]), pad);
  }
};

} // namespace waiops::ops
