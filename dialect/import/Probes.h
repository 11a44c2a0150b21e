// The inputs on which an import is checked, and what running on them may cost. Internal.
#pragma once

#include "dialect/import/real/Evaluate.h"
#include "dialect/import/real/Limits.h"

namespace waiops::importer {

/// One for each input of a network.
using Shapes = std::vector<Shape>;

Shapes shapesOf(const Sample &sample);
/// Those at which the network was read; or `largest`, if that is not empty and they pass it.
Shapes usualShapes(const Network &network, const Shapes &largest);
/// Any shapes are within an empty `largest`.
bool areWithin(const Shapes &shapes, const Shapes &largest);

/// The sample's middle at about `share` of its sides, or `limit`, if the network takes that.
std::optional<Sample> cut(const Network &network, const Sample &sample, double share,
                          int64_t limit);

/// TooLarge if `items` runs that keep every layer's result would pass the limits.
Status allowCheck(const Network &network, const Shapes &shapes, const Limits &limits,
                  int64_t items = 1);
/// Likewise for calibration, which drops a result when it has been read.
Status allowCalibration(const Network &network, const Shapes &shapes, const Limits &limits);

/// A few of the samples, cut down to what the interpreter runs in seconds.
Result<std::vector<Sample>> probesOf(const Network &network, const std::vector<Sample> &samples,
                                     const Limits &limits);
/// For a network whose inputs all have encodings. It is the same every time.
Result<Sample> randomProbe(const Network &network, const Shapes &largest, const Limits &limits);

} // namespace waiops::importer
