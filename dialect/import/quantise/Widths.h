// Finds the fewest limb products, layer by layer, that meet a target. Internal.
#pragma once

#include "dialect/import/quantise/Measure.h"

namespace waiops::importer {

struct Attempt {
  QuantisedNetwork quantised;
  Measurement measurement;
};

Result<Attempt> attempt(const Subject &subject, const std::vector<Width> &widths,
                        const Reference &reference, const Progress &progress);

/// Every output meets `targetSnr` on the reference, unless 16 bits everywhere do not.
Result<Attempt> searchWidths(const Subject &subject, double targetSnr, const Reference &reference,
                             const Progress &progress);

} // namespace waiops::importer
