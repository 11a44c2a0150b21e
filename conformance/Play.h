// Plays one vector's sequence on one model, and compares each result exactly. Internal.
#pragma once

#include "conformance/Case.h"
#include "host/run/Model.h"

namespace waiops::conformance {

struct Played {
  int64_t decodes = 0;  ///< Refused ones too.
  int64_t refusals = 0; ///< Those that were expected.
  int64_t handOffs = 0;
  /// The sequence stops at it, as its state would no longer be the expected one. Has no `where`.
  std::optional<Problem> problem;
  size_t wrongOutput = 0; ///< The first that differs, if that is the problem.
  /// For each decode, the site of its refusal.
  std::vector<std::string> sites;
};

Played play(Model &model, const SessionOptions &options, std::span<const Decode> decodes);

/// "(C, H, W)".
std::string spell(Shape shape);
/// Likewise for the position of an element.
std::string spellPosition(Shape shape, int64_t index);

/// A refusal where none was expected is a mismatch; any other failure is an error.
Problem problemOf(const Failure &failure, std::string where);

} // namespace waiops::conformance
