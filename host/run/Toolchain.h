// What a program with LLVM can do and one without cannot: compile and interpret graphs. Internal.
#pragma once

#include "host/run/Model.h"
#include "runtime/core/Mode.h"
#include "runtime/core/Target.h"
#include "runtime/core/TileTable.h"

#include <functional>

namespace waiops::host {

struct GraphOptions {
  Mode mode = Mode::Default;
  std::string tileTable;   ///< Its text.
  std::string cacheFolder; ///< For bundles; empty for none.
  Tuning tuning;
  unsigned threads = 0;     ///< For compiling; 0 for one on each core.
  bool checkBounds = false; ///< For the interpreter.
  /// Is told what is done, and whether the cache served.
  std::function<void(const std::string &)> trace = [](const std::string &) {};
  Preview preview; ///< May be null. It is not called for a bundle that is in the cache.
};

class Toolchain {
public:
  virtual ~Toolchain() = default;

  /// A model's file. One past the size limit is refused unread.
  virtual Result<std::vector<uint8_t>> read(const std::string &path) const = 0;
  /// A graph file's bundle. One that is in the cache comes without the graph being loaded.
  virtual Result<std::vector<uint8_t>> compile(std::string_view graph, const Target &target,
                                               const GraphOptions &options) const = 0;
  virtual Result<std::unique_ptr<Model>> interpret(std::string_view graph,
                                                   const GraphOptions &options) const = 0;
};

} // namespace waiops::host
