// Runs a case on a device: every mode, and every variant that the device supports. Internal.
#pragma once

#include "conformance/Case.h"
#include "host/run/ModelLoader.h"

#include <map>

namespace waiops::conformance {

/// A mode's counts are those of one sequence, however many variants played it.
struct ModeOutcome {
  Mode mode = Mode::Default;
  int64_t decodes = 0, refusals = 0, handOffs = 0;
  std::vector<std::string> forms; ///< Empty unless a decode ran on the device.
  int64_t limbOperators = 0;
  std::vector<std::string> variants;
  /// The variants that the device cannot run, with the reason.
  std::map<std::string, std::string> skipped;
  std::vector<Problem> problems; ///< Each `where` names the variant, or is empty.
};

struct Outcome {
  std::string id;
  bool refusedAtLoad = false;
  std::vector<ModeOutcome> modes;
  std::vector<Problem> problems; ///< The modes' too.
  double seconds = 0;
};

/// Modes whose bundles are the same, byte for byte, share one run.
Outcome runCase(const Cases &cases, size_t index, const ModelLoader &loader, uint64_t memoryCap);

} // namespace waiops::conformance
