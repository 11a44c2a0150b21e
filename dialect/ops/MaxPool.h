// max_pool (SPEC §4). Internal.
#pragma once

#include "dialect/ops/PlaneMove.h"

namespace waiops::ops {

struct MaxPool : PlaneMove, Window {
  static constexpr std::string_view kName = "max_pool";
  static constexpr Access kAccess = Access::Window;

  Fields fields() {
    return {required("kernel", kernel, kKernelRange), optional("stride", stride, kSideRange),
            optional("pad", pad, kOffsetRange)};
  }

  void checkFields(Requirements &r) const {
    for (size_t edge = 0; edge < pad.size(); ++edge)
      r.require(pad[edge] < kernel[edge % 2], "pad has ", pad[edge],
                ", and must be below its kernel, which is ", kernel[edge % 2]);
  }

  template <class S> Sides<S> sides(S &s, std::span<const Sides<S>> operands) const {
    return slide(s, operands[0]);
  }

  /// Every window overlaps the operand, so a tap on the padding only repeats one of its elements.
  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    return foldOver(a, Fold::Max, kernel[Rows], [&](Val<A> u) {
      Val<A> row = source(a, Rows, at.row, u).position;
      return foldOver(a, Fold::Max, kernel[Columns], [&](Val<A> v) {
        return a.read(0, Point<A>{at.channel, row, source(a, Columns, at.column, v).position});
      });
    });
  }
};

} // namespace waiops::ops
