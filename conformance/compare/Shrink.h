// Makes a specimen's tensors and constants smaller, for as long as it still differs. Internal.
#pragma once

#include "conformance/compare/Specimen.h"

namespace waiops::compare {

/// Crops the inputs until all the graph's tensors have at most this many elements together, if the
/// fault allows. It compiles nothing.
void shrinkSides(Judge &judge, Specimen &specimen, int64_t enoughElements);

/// Decodes, channels, taps, tables, windows, sides and values.
void shrink(Judge &judge, Specimen &specimen);

} // namespace waiops::compare
