// The compliance config, which verify-config.schema.json also describes. Internal.
#pragma once

#include "conformance/verify/ElementType.h"
#include "runtime/core/Status.h"

#include <optional>
#include <string>
#include <vector>

namespace waiops::verify {

enum class Mode { Exact, Ulp, Round, DotProduct, ReduceProduct, FpSpecial };

std::string_view nameOf(Mode mode);

/// How far a result may lie from its reference. TOSA lets a cast err further toward zero.
struct Tolerance {
  double inward = 0, outward = 0;
};

struct DotProductLimits {
  int64_t testSet = -1;
  int64_t kernelSize = 0; ///< TOSA's ksb.
  double absolute = 0;    ///< ABS_BOUND.
  double variance = 0;    ///< VARIANCE_ERROR_BOUND.
};

/// What the config asks of one tensor.
struct Requirement {
  Mode mode;
  const ElementType *type;
  std::optional<std::vector<int32_t>> shape;
  Tolerance ulps; ///< For EXACT, ULP and ROUND.
  DotProductLimits dotProduct;
  int64_t factors = 0; ///< For REDUCE_PRODUCT; 0 if the config does not say.
};

/// Checks the whole config, and gives its entry for the tensor `name`.
Result<Requirement> readRequirement(std::string_view configJson, std::string_view name);

/// A caller's text for a message: quoted, on one line, and short.
std::string quote(std::string_view text);

} // namespace waiops::verify
