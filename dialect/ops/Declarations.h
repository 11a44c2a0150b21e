// What a graph declares about its inputs and scalars (SPEC §2). Internal.
#pragma once

#include "dialect/ops/Interval.h"

#include <optional>
#include <string>

namespace waiops {

struct StateDeclaration {
  std::string next; ///< The tensor whose value the input takes in the following decode.
  std::string like; ///< The input whose sides it is scaled from in the first decode.
  int64_t scaleNumerator = 1, scaleDenominator = 1;
  int64_t init = 0;
};

struct InputDeclaration {
  std::string name;
  int64_t channels = 0;
  Interval range;
  std::optional<int64_t> maxHeight, maxWidth;
  std::optional<StateDeclaration> state;
};

struct ScalarDeclaration {
  std::string name;
  Interval range;
};

} // namespace waiops
