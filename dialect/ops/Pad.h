// pad, pad_same and pad_rep (SPEC §4). Internal.
#pragma once

#include "dialect/ops/PlaneMove.h"

namespace waiops::ops {

/// A move that may fill the new positions with a constant.
struct Filling : PlaneMove {
  int64_t value = 0;

protected:
  template <class B> void boundWithValue(B &b) const {
    b.eachChannel(
        [&](int64_t channel) { return hull(b, b.operand(0, channel), exactly(b, value)); });
  }

  template <class A> Val<A> readOrFill(A &a, Val<A> channel, Place<A> row, Place<A> column) const {
    Val<A> x = a.read(0, Point<A>{channel, row.position, column.position});
    return row.mask(a, column.mask(a, x, value), value);
  }
};

struct Pad : Filling {
  static constexpr std::string_view kName = "pad";

  enum class Mode : uint8_t { Constant, Edge, Reflect };
  static constexpr std::string_view kModeNames[] = {"constant", "edge", "reflect"};

  Padding pad{};
  Mode mode = Mode::Constant;

  Fields fields() {
    return {required("pad", pad, kOffsetRange), optional("mode", word(mode, kModeNames)),
            optional("value", &value).working()};
  }

  template <class S> Sides<S> sides(S &s, std::span<const Sides<S>> operands) const {
    Sides<S> padded = formPadded(s, operands[0], pad);
    if (mode == Mode::Reflect)
      for (Axis axis : {Rows, Columns})
        s.requireAtMost(s.literal(std::max(pad[axis], pad[axis + 2]) + 1),
                        sideOf(operands[0], axis),
                        byAxis(axis, "the height is {1}, and reflecting needs {0}",
                               "the width is {1}, and reflecting needs {0}"));
    return padded;
  }

  template <class B> void bound(B &b) const {
    mode == Mode::Constant ? boundWithValue(b) : keepBounds(b);
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    Place<A> row = source(a, Rows, at.row), column = source(a, Columns, at.column);
    return readOrFill(a, at.channel, row, column);
  }

private:
  template <class A> Place<A> source(A &a, Axis axis, Val<A> at) const {
    Place<A> place = unpad(a, axis, at, pad);
    if (mode == Mode::Constant || !place.inside)
      return place;
    if (mode == Mode::Edge)
      return {place.position, std::nullopt};
    // As far inside the nearest position as `at` is outside it.
    Val<A> outside = at - pad[axis];
    Val<A> mirrored = place.position * 2 - outside;
    return {a.within(mirrored, kOffsetRange), std::nullopt};
  }
};

struct PadSame : Filling {
  static constexpr std::string_view kName = "pad_same";

  Pair kernel{}, stride{1, 1};
  bool lower = false;

  Fields fields() {
    return {required("kernel", kernel, kKernelRange), optional("stride", stride, kSideRange),
            optional("lower", &lower), optional("value", &value).working()};
  }

  template <class S> Sides<S> sides(S &s, std::span<const Sides<S>> operands) const {
    return formSides(s, onEachAxis<S>([&](Axis axis) {
                       Val<S> side = sideOf(operands[0], axis);
                       return side + growth(s, axis, s.modulo(side - 1, stride[axis]));
                     }));
  }

  template <class B> void bound(B &b) const { boundWithValue(b); }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    Place<A> row = source(a, Rows, at.row), column = source(a, Columns, at.column);
    return readOrFill(a, at.channel, row, column);
  }

private:
  /// `t` in SPEC §4, given that the last window starts `tail` before the last position.
  template <class A> Val<A> growth(A &a, Axis axis, Val<A> tail) const {
    Val<A> missing = a.literal(kernel[axis] - 1) - tail;
    return a.max(missing, a.literal(0));
  }

  template <class A> Place<A> source(A &a, Axis axis, Val<A> at) const {
    Val<A> last = sideOf(a, 0, axis) - 1;
    Val<A> total = growth(a, axis, a.remainder(last, a.literal(stride[axis])));
    Val<A> one = a.literal(1);
    return placeOf(a, axis, at - a.shiftRight(lower ? total + 1 : total, one));
  }
};

struct PadRep : PlaneMove {
  static constexpr std::string_view kName = "pad_rep";

  int64_t multiple = 1;

  Fields fields() { return {required("multiple", &multiple, kSideRange)}; }

  template <class S> Sides<S> sides(S &s, std::span<const Sides<S>> operands) const {
    return formSides(s, onEachAxis<S>([&](Axis axis) {
                       return s.floorDivide(sideOf(operands[0], axis) + (multiple - 1), multiple) *
                              multiple;
                     }));
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    return a.read(0,
                  Point<A>{at.channel, nearest(a, Rows, at.row), nearest(a, Columns, at.column)});
  }
};

} // namespace waiops::ops
