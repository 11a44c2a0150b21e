// What must hold of MLIR text before MLIR's parser, which trusts its input, may see it. Internal.
#pragma once

#include "runtime/core/Status.h"

namespace waiops {

/// By splats and aliases, a text may stand for this many entries more than it has bytes.
inline constexpr int64_t kMostImpliedEntries = 1 << 24;

/// Refuses what would exhaust the parser's stack, or cost it more than a graph of that size can. A
/// short text that would cost it much is first held to a graph's limits, by way of its outline.
Status checkMlirText(std::string_view text);

} // namespace waiops
