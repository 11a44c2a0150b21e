// What the flags of `waiops compare` ask for, checked before anything is compiled. Internal.
#pragma once

#include "conformance/Vector.h"
#include "conformance/compare/ExpectedFiles.h"
#include "tools/CommandLine.h"
#include "tools/Compare.h"

namespace waiops::tools {

struct CompareSetup {
  std::shared_ptr<const Graph> graph;
  std::unique_ptr<const Interface> interface;
  std::vector<Contender> contenders; ///< The test runner, and the reference if that is a runner.
  std::vector<compare::ExpectedFile> expectedFiles;
  compare::Arguments arguments;
  std::string source; ///< Of the arguments, in words.
  std::shared_ptr<const conformance::Vector> replayed;
  bool holdsToRecording = false; ///< The recorded expectations are the only reference.
};

void addCompareFlags(Flags &flags);
Result<CompareSetup> setUpComparison(const Options &options);

} // namespace waiops::tools
