// Which tiles are worth considering for a layer, and how long each should take. Internal; free of
// MLIR.
#pragma once

#include "lowering/plan/Tiling.h"

namespace waiops::lowering {

/// The model's device, to which counts of sites are scaled.
inline constexpr int64_t kModelComputeUnits = 132;

/// What a region costs for each element.
struct RegionCost {
  int64_t instructions = 0;
  int64_t constants = 0; ///< Registers for each column.
  int64_t bytesRead = 0, bytesWritten = 0;
};

struct Layer {
  Contraction sum;
  Columns columns;
  RegionCost loader, epilogue;

  /// Layers with one key are taken to like the same tiles.
  std::string key() const;
};

struct Candidate {
  Tile tile;
  /// Estimated clock cycles for a square plane of each of the counts of sites asked for.
  std::vector<double> cycles;
};

/// Never empty for a sum that `arrange` accepted.
std::vector<Candidate> candidatesFor(const Layer &layer, const Machine &machine,
                                     const std::vector<int64_t> &sites);

} // namespace waiops::lowering
