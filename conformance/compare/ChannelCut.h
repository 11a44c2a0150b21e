// Removes channels from a graph, with their weights and their arguments. Internal.
#pragma once

#include "conformance/compare/Specimen.h"
#include "conformance/compare/Window.h"

namespace waiops::compare {

/// Keeps a window of one tensor's channels. Those of other tensors that are tied to the rest go
/// with them. Fails if that would leave a tensor with none.
bool cutChannels(Draft &draft, int tensor, Window kept);

} // namespace waiops::compare
