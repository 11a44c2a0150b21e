// `waiops compare`: what the run of a comparison hands to the inquiry into a mismatch. Internal.
#pragma once

#include "conformance/compare/ArgumentMaker.h"
#include "conformance/compare/Comparison.h"
#include "conformance/compare/Runner.h"
#include "tools/Options.h"

namespace waiops::tools {

/// The test runner or the reference runner.
struct Contender {
  std::string role;
  std::string target; ///< As it was typed; empty for the device's best.
  compare::Runner runner;
  compare::Executable built;
  std::unique_ptr<Session> session;
  std::vector<double> runMs;
};

/// A tensor that differs.
struct Finding {
  std::string name; ///< Such as "output 0 'y'".
  std::string stem; ///< Of its files. A name from a model never chooses a path.
  compare::Comparison comparison;
};

struct Mismatch {
  std::shared_ptr<const Graph> graph;
  const compare::Arguments &arguments;
  size_t iteration;
  std::span<const Finding> findings;
  std::span<const Contender> contenders;
};

/// Writes the mismatch's files, and reduces it for whichever runner the interpreter contradicts.
Status investigate(const Mismatch &mismatch, const Options &options);

} // namespace waiops::tools
