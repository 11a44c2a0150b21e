// The compiler's front door: a loaded graph in, a bundle or a report out. Internal; free of MLIR.
#pragma once

#include "dialect/ops/Interval.h"
#include "runtime/core/Mode.h"
#include "runtime/core/Status.h"
#include "runtime/core/Target.h"
#include "runtime/core/TileTable.h"

#include <cstdint>
#include <string>
#include <vector>

namespace waiops {

class Graph;

struct CompileOptions {
  /// Best first. Each gives a variant, and a matrix target also one for each known lane layout.
  std::vector<Target> targets;
  /// For Mode::Acc32, the caller loads the graph at that profile.
  Mode mode = Mode::Default;
  /// Without it, no operators are fused and no buffers share memory.
  bool optimise = true;
  bool knownAnswer = true;
  /// Whether matrix targets get the variants that rely on a probed lane layout.
  bool laneLayouts = true;
  /// The text of a tile table, whose entries take precedence over the shipped ones.
  std::string tileTable;
  Tuning tuning;
  /// The most that work at once; 0 for one on each core. It never changes the bundle.
  unsigned threads = 0;
};

/// What became of one operator of the graph.
struct OperatorReport {
  std::string form;   ///< "wide", "narrow", "guarded", "tiled.matrix", "tiled.dot", "tiled.scalar".
  std::string reason; ///< Why it is not a faster form; empty when there is none.
  int limbs = 1;      ///< 8-bit products for each product of a tiled sum.
  int kernel = -1;    ///< Fused operators share one; -1 for an operator that no output needs.
};

struct Compilation {
  std::vector<uint8_t> bundle;
  std::vector<OperatorReport> operators; ///< For the first target, in the graph's order.
};

Result<Compilation> compile(const Graph &graph, const CompileOptions &options);

/// The decisions alone, with no kernels emitted.
Result<std::vector<OperatorReport>> explain(const Graph &graph, const Target &target, Mode mode);

/// Registers the passes and the --waiops-lower pipeline, for waiops-opt.
void registerLoweringPasses();

} // namespace waiops
