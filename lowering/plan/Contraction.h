// The sum of products that a tiled kernel forms, whichever operator it came from. Internal.
#pragma once

#include "lowering/plan/Columns.h"

#include <vector>

namespace waiops::lowering {

/// Along one axis, tap `t` of phase `p` at site `s` reads the position
/// `s·step + first[p] + t·tapStep`, for `t` below `count[p]`. With one entry, all phases share it.
struct Taps {
  int64_t step = 1, tapStep = 1;
  std::vector<int64_t> first{0}, count{1};

  int64_t phases() const { return int64_t(first.size()); }
  int64_t most() const { return *std::ranges::max_element(count); }
  bool isUniform() const { return *std::ranges::min_element(count) == most(); }
};

/// The positions that a run of sites reads along one axis. Only every `sample`-th is fetched, and
/// `step`, `tapStep` and `offset` count those.
struct HaloAxis {
  HaloAxis() = default;
  HaloAxis(const Taps &taps, int64_t sites);

  int64_t origin = 0, sample = 1, extent = 1;
  int64_t step = 1, tapStep = 1;
  std::vector<int64_t> offset; ///< Of each phase's first tap.
};

struct Contraction {
  Taps rows, columns;
  /// The loader's columns, over which the sum runs at each tap.
  Columns depth;
  /// A column's weights are 0 outside `span` entries of the depth, from its `start`. With no
  /// `start`, they all begin at 0.
  int64_t span = 1;
  std::vector<int64_t> start;
  /// The activations' limbs, as their count and the offset of the stored form.
  Storage activation;
  int64_t weightLimbs = 1;
  /// Separate sums for each column, over the same activations.
  int64_t terms = 1;
  int64_t padded = 0;       ///< Whether live results read outside the loader's extent.
  int64_t weightsByRow = 0; ///< Whether each row of sites has its own weights.

  /// Whether the phases have taps of their own, so that a block of columns must stay in one.
  bool hasPhases() const { return rows.phases() * columns.phases() > 1; }
  /// Limb products of one weight are summed together. The body takes them as [term][power].
  int64_t powers() const { return activation.bytes + weightLimbs - 1; }
  int64_t accumulators() const { return terms * powers(); }
  /// Sets of packed weights, as [term][limb].
  int64_t planes() const { return terms * weightLimbs; }

  template <class Visitor> void fields(Visitor visit) {
    visit("row_step", rows.step), visit("row_tap_step", rows.tapStep);
    visit("row_first", rows.first), visit("row_taps", rows.count);
    visit("column_step", columns.step), visit("column_tap_step", columns.tapStep);
    visit("column_first", columns.first), visit("column_taps", columns.count);
    visit("depth_channels", depth.channels), visit("depth_period", depth.period);
    visit("depth_periods", depth.down), visit("span", span), visit("start", start);
    visit("limbs", activation.bytes), visit("offset", activation.offset);
    visit("weight_limbs", weightLimbs), visit("terms", terms);
    visit("padded", padded), visit("weights_by_row", weightsByRow);
  }
};

} // namespace waiops::lowering
