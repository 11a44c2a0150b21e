// Chooses how a graph's inputs hold real numbers. Internal.
#pragma once

#include "dialect/import/real/Evaluate.h"

namespace waiops::importer {

/// What a quantised model settles by itself, as it quantises the input before anything mixes its
/// elements. If it does so only after a scaling, or in several ways, this is a fine grid that spans
/// them all, unless only the model's `own` steps will do.
std::optional<Encoding> impliedEncoding(const Network &network, int input, bool own);

/// One that keeps whole numbers and pixels exact.
Encoding calibratedEncoding(const Network &network, int input, const std::vector<Sample> &samples);

} // namespace waiops::importer
