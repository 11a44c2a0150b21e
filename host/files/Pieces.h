// Converts a large array a piece at a time, so that it is never held twice. Internal.
#pragma once

#include "host/files/Array.h"
#include "runtime/core/Status.h"

namespace waiops::host {

inline constexpr size_t kPieceElements = size_t{1} << 16;

/// Calls `take`, which gives a Status, with each run of elements as an array of one row.
Status forEachPiece(const Array &array, auto take) {
  size_t count = array.shape.elements();
  for (size_t start = 0; start < count; start += kPieceElements) {
    auto size = static_cast<int64_t>(std::min(kPieceElements, count - start));
    WAIOPS_TRY(take(array.visit([&](const auto &values) {
      return Array{{1, 1, size}, std::vector(values.data() + start, values.data() + start + size)};
    })));
  }
  return ok();
}

} // namespace waiops::host
