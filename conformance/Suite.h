// A suite: vectors compiled ahead of time, to qualify a device with no compiler. Internal.
#pragma once

#include "conformance/Case.h"
#include "runtime/core/Target.h"

#include <memory>

namespace waiops::conformance {

bool looksLikeSuite(std::span<const uint8_t> bytes);

class SuiteWriter {
public:
  SuiteWriter(std::vector<Target> targets, std::vector<Mode> modes);
  ~SuiteWriter();

  /// `line` is the text that `prepared` was made from.
  Status add(std::string_view line, const Case &prepared);
  Result<std::vector<uint8_t>> finish();

private:
  struct State;
  std::unique_ptr<State> state;
};

class Suite {
public:
  /// Checks the checksum, the version, the structure and every index.
  static Result<Suite> open(std::span<const uint8_t> bytes);

  /// With the builds for one of `targets` in these modes. They keep the suite's contents alive.
  Cases cases(size_t target, std::vector<Mode> wanted) const;

  std::vector<Target> targets; ///< Best first.
  std::vector<Mode> modes;

private:
  std::shared_ptr<const uint8_t[]> contents;
};

} // namespace waiops::conformance
