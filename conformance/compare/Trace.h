// From a graph whose outputs are wrong to the operators that are at fault. Internal.
#pragma once

#include "conformance/compare/Specimen.h"

namespace waiops::compare {

/// Cuts a sequence down to its last decode, with the state as inputs and outputs, unless the fault
/// needs the decodes before. `whole` need not have been examined. Nothing if neither differs.
std::optional<Specimen> reproduce(Judge &judge, const Specimen &whole);

/// Cuts the graph off after the first operator that differs, whose result becomes `wrong`. Gives
/// whether the fault shows when every tensor is an output.
bool findFirstWrong(Judge &judge, Specimen &specimen);

/// Drops the outputs and the operators that `wrong` is wrong without.
void isolate(Judge &judge, Specimen &specimen);

} // namespace waiops::compare
