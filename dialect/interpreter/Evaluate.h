// Runs one operator. Internal.
#pragma once

#include "dialect/check/Bounds.h"
#include "dialect/interpreter/Array.h"

namespace waiops {

struct Invocation {
  std::span<const Array *const> operands;
  std::span<const int64_t> scalars;
  std::span<Array> results; ///< Already of their shape.
};

void evaluate(const ops::Operator &op, const Invocation &call);

/// The same, but any step that wraps, reads out of range, breaks a promise or leaves its channel's
/// interval is a Code::Internal error.
Status evaluateChecked(const ops::Operator &op, const Invocation &call,
                       const DerivedBounds &bounds);

} // namespace waiops
