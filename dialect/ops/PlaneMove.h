// What the moves share that keep each element in its channel. Internal.
#pragma once

#include "dialect/ops/Geometry.h"
#include "dialect/ops/Range.h"
#include "dialect/ops/Wiring.h"

namespace waiops::ops {

struct PlaneMove {
  static constexpr Access kAccess = Access::Gather;
  static constexpr Arity kArity{1, 1};

  Fields fields() { return {}; }
  int64_t connect(Wiring &w) { return w.channels[0]; }
  template <class B> void bound(B &b) const { keepBounds(b); }
};

} // namespace waiops::ops
