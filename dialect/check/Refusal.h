// The wording of a refusal to load. Internal.
#pragma once

#include "dialect/ops/Interval.h"
#include "runtime/core/Status.h"
#include "runtime/core/Text.h"

namespace waiops {

/// At step `step` of SPEC §5.
template <class... Parts> Failure loadRefusal(Code code, int step, const Parts &...parts) {
  return {code, joinText(parts...), joinText("load:", step)};
}

/// The same failure, said of one part of the graph.
inline Failure inContext(std::string_view context, Failure failure) {
  failure.message = joinText(context, ": ", failure.message);
  return failure;
}

/// "op 3 (conv)".
inline std::string describeOperator(size_t index, std::string_view name) {
  return joinText("op ", index, " (", name, ")");
}

inline std::string describe(Interval interval) {
  return joinText("[", interval.lo, ", ", interval.hi, "]");
}

/// A file's own text, made fit for a one-line message: quoted, short and free of control codes.
std::string quoteText(std::string_view text);

} // namespace waiops
