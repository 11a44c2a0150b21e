// Brings the activations that a tile reads into shared memory, as limbs. Internal.
#pragma once

#include "lowering/kernels/spirv/Run.h"
#include "lowering/plan/Tiling.h"

namespace waiops::lowering::spirv {

/// The site at the top left of a tile.
struct Corner {
  Word row, column;
};

/// A thread keeps one quad of the depth, and one or a few columns of the halo, so that its
/// addresses differ by constants. Every address is held inside the plane, and padding is put in
/// afterwards.
class Halo {
public:
  Halo(Arguments &arguments, ir::KernelOp kernel, const Tiling &tiling, Word thread,
       Word firstQuad);

  /// Issues all the thread's loads, and gives their words.
  Words fetch(Corner corner);
  /// Writes what `fetch` gave for the same corner to the buffer that starts at the quad `base`.
  void commit(Corner corner, llvm::ArrayRef<Word> fetched, Word base);
  /// Both, calling `beforeWriting` when the first loads are in flight.
  void copy(Corner corner, llvm::function_ref<void()> beforeWriting);

  /// The quad of a buffer at which a pixel of the halo starts.
  static Word quadOf(const Tiling &tiling, Word row, Word column);

private:
  struct Slot {
    Word row, column, taken;
  };
  struct Position {
    Word row, column, inside;
  };

  void addSlots(int64_t firstColumn, int64_t width);
  Position locate(Corner corner, const Slot &slot);
  Words fetch(Corner corner, const Slot &slot);
  void commit(Corner corner, const Slot &slot, llvm::ArrayRef<Word> fetched, Word base);
  Words limbOf(llvm::ArrayRef<Word> stored, int64_t limb);

  Arguments &arguments;
  Emitter &e;
  ir::KernelOp kernel;
  const Tiling &tiling;
  Storage storage;
  int64_t pixelsAtOnce;
  Word quad, pixel;
  std::vector<Run> runs;
  std::vector<Slot> slots;
};

} // namespace waiops::lowering::spirv
