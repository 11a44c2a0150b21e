// Chooses how a graph's inputs hold real numbers. Internal.
#pragma once

#include "dialect/import/real/Evaluate.h"

namespace waiops::importer {

/// For each input, what a quantised model settles by itself, as it quantises the input before
/// anything mixes its elements. If it does so only after a scaling, or in several ways, this is a
/// fine grid that spans them all, unless only the model's `own` steps will do.
std::vector<std::optional<Encoding>> impliedEncodings(const Network &network, bool own);

/// For each input, its port's encoding, or else one that keeps whole numbers and pixels exact.
std::vector<Encoding> inputEncodings(const Network &network, const std::vector<Sample> &samples);

} // namespace waiops::importer
