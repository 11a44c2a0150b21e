// The programs' arguments as they were typed, and what several commands make of them. Internal.
#pragma once

#include "host/run/Device.h"
#include "host/run/FrameArguments.h"
#include "host/run/Toolchain.h"
#include "tools/CompareOptions.h"
#include "tools/Console.h"
#include "tools/VerifyOptions.h"

namespace waiops::tools {

/// What `waiops-translate` is to do.
enum class Translation { ImportGraph, ExportGraph, EmitSpirv, EmitBundle, Upgrade };

/// Each command reads only the fields that it has flags for.
struct Options {
  std::vector<std::string> paths; ///< Models, bundles, vectors or suites.
  bool json = false, verbose = false;

  DeviceOptions device;
  std::string variant;
  uint64_t memoryBytes = 0;
  unsigned threads = 0;

  std::string mode, passes, tiles, cacheFolder;
  bool noCache = false, checkBounds = false;

  FrameArguments frames;
  bool digest = false;

  std::vector<std::string> sizes;
  uint32_t milliseconds = 300;
  int candidates = 0;

  std::string modes, shard, junit, only;
  uint64_t limit = 20;

  Translation translation = Translation::EmitBundle;
  std::string output, spelling;
  std::vector<std::string> targets;
  bool noBase = false;

  VerifyOptions verify;

  std::string calibration, bits = "auto", maxSize, report;
  std::optional<double> targetSnr;

  CompareOptions compare;

  bool optimise() const { return passes != "off"; }
  /// The models, vectors, tile table and targets, any of which may be a file.
  std::vector<std::string> filesRead() const;
  /// The flag's, or else the environment's; empty with --no-cache.
  std::string chosenCacheFolder() const;
  /// From --mode, --tiles, --check-bounds, --verbose and the cache's flags.
  Result<GraphOptions> graphOptions() const;
  /// From --modes; all of them when it is absent.
  Result<std::vector<Mode>> chosenModes() const;
  unsigned chosenThreads() const;
};

} // namespace waiops::tools
