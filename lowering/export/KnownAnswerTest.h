// The small decode that a bundle carries, for the runtime to try a variant on. Internal.
#pragma once

#include "runtime/core/Bundle_generated.h"

#include <memory>

namespace waiops {
class Graph;
} // namespace waiops

namespace waiops::lowering {

/// Null if the graph refuses every small decode that is tried, or if the first that it takes is not
/// small after all.
std::unique_ptr<fb::KnownAnswerT> makeKnownAnswer(const Graph &graph,
                                                  const fb::SignatureT &signature);

} // namespace waiops::lowering
