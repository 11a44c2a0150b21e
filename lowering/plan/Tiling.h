// How a contraction is spread over workgroups, teams and shared memory. Internal; free of MLIR.
//
// A *quad* is 16 bytes. A *unit* is the columns that a team makes at once, and a *step* is one
// fragment's worth of depth.
#pragma once

#include "lowering/plan/Contraction.h"
#include "lowering/plan/Machine.h"

#include <optional>
#include <string>

namespace waiops::lowering {

/// The choices, which never change a result.
struct Tile {
  int64_t rows = 1;      ///< Of sites, whose sums a team holds at once.
  int64_t fragments = 1; ///< Of weights, side by side in a unit.
  int64_t down = 1;      ///< Teams that share columns and split the rows.
  int64_t across = 1;    ///< Teams that share rows and split the units.
  int64_t rounds = 1;    ///< Batches of rows that a team makes in turn from one halo.
  int64_t passes = 1;    ///< Units that a team makes in turn.
  int64_t stages = 1;    ///< Parts in which the depth goes through shared memory.
  /// Steps whose weights are fetched together, for all taps; 0 for one column of taps at a time.
  int64_t batch = 0;
  /// When not 0, the weights stay in registers, and this many workgroups on each compute unit
  /// stride over the tiles.
  int64_t persistent = 0;
  /// When not 0, the loop takes one tap and one pair of limbs at a time, which makes the least
  /// code.
  int64_t rolled = 0;

  template <class Visitor> void fields(Visitor visit) {
    visit("rows", rows), visit("fragments", fragments), visit("down", down);
    visit("across", across), visit("rounds", rounds), visit("passes", passes);
    visit("stages", stages), visit("batch", batch), visit("persistent", persistent);
    visit("rolled", rolled);
  }
  auto operator<=>(const Tile &) const = default;

  /// Such as "rows=8 fragments=2 across=4", which leaves out what is at its default.
  std::string text() const;
  static std::optional<Tile> parse(std::string_view text);
};

/// Everything that follows from a tile. The chooser, the weights' packing and the kernel all read
/// it.
struct Tiling {
  Tiling(const Contraction &sum, Columns columns, const Tile &tile, const Machine &machine);

  /// Why no kernel can be made from the tile; empty if one can.
  std::string objection() const;

  int64_t threads() const { return teams() * team.threads; }
  int64_t teams() const { return tile.down * tile.across; }
  int64_t siteRows() const { return tile.down * tile.rounds * tile.rows; }
  int64_t unitColumns() const { return tile.fragments * team.columns; }
  int64_t blockUnits() const { return tile.across * tile.passes; }
  /// Workgroups that share a tile of sites and split its units.
  int64_t blocks() const { return ceilDivide(units, blockUnits()); }
  /// Adjacent columns that one thread finishes.
  int64_t threadColumns() const {
    return machine.hasMatrices() ? unitColumns() / 4 : unitColumns();
  }

  /// Whether threads finish a row's results in the order of memory. Phases of one or two channels
  /// would otherwise be stored a word at a time, far apart.
  bool finishesByPixel() const {
    return machine.hasMatrices() && !machine.emulatesMatrices() && columns.period <= 2 &&
           columns.phases() > 1 && units == 1;
  }
  /// Whether threads take their sums straight from their own lanes, and not through scratch memory.
  bool finishesInRegisters() const { return machine.knownLanes && !finishesByPixel(); }

  // Packed weights are [unit][step][tap column][tap row][plane][fragment][depth quad][column].
  int64_t tapFragments() const { return sum.planes() * tile.fragments; }
  int64_t tapColumnFragments() const { return sum.rows.most() * tapFragments(); }
  int64_t unitFragments() const { return unitSteps * sum.columns.most() * tapColumnFragments(); }
  int64_t unitQuads() const { return unitFragments() * team.fragmentQuads(); }
  /// Fragments that pass through a team's scratch memory together.
  int64_t fetchFragments() const;

  // Shared memory is [halo buffer][row][column][limb][quad], and then each team's scratch.
  int64_t stageQuads() const { return stageSteps * team.depthQuads(); }
  /// Odd, so that the pixels of a fragment fall in different banks.
  int64_t pixelQuads() const { return stageQuads() * sum.activation.bytes | 1; }
  /// Columns of one remainder by the step lie together, so that a fragment's pixels are adjacent.
  int64_t columnsByRemainder() const { return ceilDivide(haloColumns.extent, haloColumns.step); }
  int64_t rowQuads() const { return columnsByRemainder() * haloColumns.step * pixelQuads(); }
  int64_t haloQuads() const { return haloRows.extent * rowQuads(); }
  /// Between one site's sums and the next in scratch memory.
  int64_t sumsQuads() const { return sum.accumulators() * unitColumns() / 4 + 1; }
  int64_t scratchQuads() const;
  int64_t haloBuffers() const;
  int64_t sharedQuads() const;
  /// Whether a persistent kernel's scratch can lie in the halo, as it is done with before that.
  bool scratchInHalo() const { return tile.persistent != 0 && finishesInRegisters(); }

  Contraction sum;
  Columns columns;
  Tile tile;
  Machine machine;
  Machine::Team team;
  HaloAxis haloRows, haloColumns;
  int64_t units;
  /// The first quad of the depth that each unit, and each block, reads.
  std::vector<int64_t> unitStart, blockStart;
  int64_t unitSteps = 1, stageSteps = 1;
};

/// Shared memory that a tiled kernel leaves for the tables of its epilogue.
inline constexpr int64_t kTableBytes = 1024;

} // namespace waiops::lowering
