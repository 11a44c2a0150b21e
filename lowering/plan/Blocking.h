// How a contraction is spread over a CPU's registers and caches. Internal; free of MLIR.
//
// A *fragment* is the columns of one vector register, a *unit* the fragments that are summed
// together, and a *step* the depth that one 32-bit lane multiplies at once. A *group* is the sites
// whose sums stay in registers. One call of a kernel makes a *block* of groups, in every column.
#pragma once

#include "lowering/plan/Contraction.h"
#include "lowering/plan/Machine.h"

namespace waiops::lowering {

/// The 32-bit lanes of a vector register.
int64_t lanesOf(InstructionSet instructions);

/// The choices, which never change a result.
struct Block {
  enum Method : int64_t {
    Direct,
    Lanewise, ///< Each column has one input of its own, as in a depthwise convolution.
    Winograd, ///< A group's sites are then cells: see Winograd.h.
  };

  int64_t method = Direct;
  int64_t sites = 1, fragments = 1; ///< The register tile.
  int64_t down = 1, across = 1;     ///< Groups in a block.
  int64_t unroll = 1;               ///< Steps in one turn of the innermost loop.

  template <class Visitor> void fields(Visitor visit) {
    visit("method", method), visit("sites", sites), visit("fragments", fragments);
    visit("down", down), visit("across", across), visit("unroll", unroll);
  }
};

/// Everything that follows from a block. The chooser, the weights' packing and the kernel read it.
struct Blocking {
  Blocking(const Contraction &sum, Columns columns, const Block &block, const Machine &machine);

  bool isWinograd() const { return block.method == Block::Winograd; }
  int64_t vectorBytes() const { return 4 * lanes; }
  int64_t stepDepth() const { return 4 / limbBytes; }
  int64_t unitColumns() const { return block.fragments * lanes; }
  int64_t unitBytes() const { return 4 * unitColumns(); }
  int64_t cellSide() const;
  int64_t siteRows() const { return block.down * cellSide(); }
  int64_t siteColumns() const { return block.across * block.sites * cellSide(); }

  /// `function(row phase, column phase)` for each unit, as indices into the taps.
  template <class Function> std::vector<int64_t> byUnit(Function function) const {
    std::vector<int64_t> values;
    for (int64_t unit = 0; unit < units; ++unit) {
      int64_t phase = sum.hasPhases() ? columns.phaseOf(unit * unitColumns()) : 0;
      values.push_back(function(phase / columns.across, phase % columns.across));
    }
    return values;
  }

  // Packed weights are [unit][term][limb][tap row][tap column][step][fragment][lane][depth], with
  // Winograd's points in place of the taps once they are transformed.
  int64_t taps() const { return sum.rows.most() * sum.columns.most(); }
  int64_t tapBytes() const { return steps * unitBytes(); }

  Contraction sum;
  Columns columns;
  Block block;
  InstructionSet instructions;
  int64_t lanes;
  /// Limbs are widened to 2 bytes, unless the target sums four products of bytes exactly.
  int64_t limbBytes;
  int64_t units, steps = 1;
  std::vector<int64_t> unitStart; ///< Where each unit's depth begins.
  int64_t loaderLanes, epilogueLanes;

  /// The loaded activations are [row][column][limb][depth]. For Winograd's method that is one run
  /// of the loader's lanes at a time.
  HaloAxis haloRows, haloColumns;
  int64_t haloLimbBytes, haloPixelBytes;
};

/// `mostSum` bounds the magnitude of every accumulator.
Block chooseBlock(const Contraction &sum, Columns columns, int64_t mostSum, const Machine &machine);

/// How many adjacent columns a region should be evaluated for at once.
int64_t runOf(Columns columns, InstructionSet instructions);

} // namespace waiops::lowering
