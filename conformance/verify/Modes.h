// Each mode's pass over the tensors, and its account of a failure. Internal.
#pragma once

#include "conformance/verify/Config.h"
#include "conformance/verify/Operand.h"

namespace waiops::verify {

/// Tensors of one shape.
struct Operands {
  Operand reference, result;
  std::optional<Operand> bound;
};

/// Why the result does not comply, if it does not. The types must suit the mode.
std::optional<std::string> findViolation(const Operands &operands, const Requirement &wanted);

} // namespace waiops::verify
