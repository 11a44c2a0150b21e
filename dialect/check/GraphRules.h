// Steps 5 and 6 of loading (SPEC §5): the parts are few enough, and fit together. Internal.
#pragma once

#include "dialect/check/Listing.h"
#include "runtime/core/Status.h"

namespace waiops {

Status checkCounts(const Listing &listing);
/// The same for one list, of `parts` such as "inputs".
Status checkCount(std::string_view parts, size_t count);

/// Resolves every name, and gives each tensor and operator its channels.
Status connectGraph(Listing &listing);

/// The parts of it that the IR's verifiers run on their own. The last gives the results' channels.
Status checkDeclarations(const Listing &listing);
Status checkNextChannels(const InputDeclaration &state, int64_t channels);
Result<int64_t> connectOperator(ops::Operator &op, ops::Wiring &wiring, size_t results);

} // namespace waiops
