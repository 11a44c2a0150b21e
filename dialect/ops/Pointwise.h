// What the element-wise operators share. Internal.
#pragma once

#include "dialect/ops/Geometry.h"
#include "dialect/ops/Range.h"
#include "dialect/ops/Wiring.h"

namespace waiops::ops {

/// Operands of one shape, which the result has too.
template <int Operands> struct Pointwise {
  static constexpr Access kAccess = Access::Pointwise;
  static constexpr Arity kArity{Operands, Operands};

  Fields fields() { return {}; }
  int64_t connect(Wiring &w) { return w.sameChannels(); }

  template <class S> Sides<S> sides(S &s, std::span<const Sides<S>> operands) const {
    return equalSides(s, operands);
  }
};

} // namespace waiops::ops
