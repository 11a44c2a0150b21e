// What a conformance run found, counted, as text, JSON and JUnit XML. Internal.
#pragma once

#include "conformance/Runner.h"

namespace waiops::conformance {

/// One line, with no control characters.
std::string reportOf(const std::string &id, const Problem &problem);

class Tally {
public:
  /// These modes, and every form, are listed even if they never ran.
  explicit Tally(std::span<const Mode> asked);

  void add(const Outcome &outcome);

  std::string toText() const;
  std::string toJson() const;
  /// A test case for each vector.
  std::string toJunit(const std::string &device) const;
  /// A line for each variant that the device could not run.
  std::vector<std::string> skipNotes() const;

  int64_t mismatches = 0, errors = 0;
  std::optional<Code> firstError;

private:
  struct Counts {
    int64_t vectors = 0;
    int64_t items = 0; ///< Decodes of a mode or a variant; operators of a form.
  };
  struct Skip {
    int64_t sequences = 0;
    std::string why;
  };

  void addJunitCase(const Outcome &outcome);

  int64_t vectors = 0, decodes = 0, refusals = 0, loadRefused = 0, handOffs = 0;
  std::map<Mode, Counts> modes;
  std::map<std::string, Counts> forms, variants;
  Counts limbs;
  std::map<std::string, Skip> skipped;
  std::string junitCases;
  int64_t junitFailures = 0, junitErrors = 0;
};

} // namespace waiops::conformance
