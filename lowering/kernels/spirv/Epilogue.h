// Takes a team's sums through the kernel's body, and so to memory. Internal.
#pragma once

#include "lowering/kernels/spirv/Halo.h"
#include "lowering/kernels/spirv/Product.h"

namespace waiops::lowering::spirv {

/// For one unit of columns. A thread finishes its share of them in runs.
class Epilogue {
public:
  Epilogue(Arguments &arguments, ir::KernelOp kernel, const Tiling &tiling, Product &product,
           Word unit);

  /// Issues the body's own loads, such as a residual's. It finds them again when it needs them.
  void prefetch(Corner corner, Word firstRow);
  /// `sums` are [row][accumulator][fragment], from the tile's row `firstRow` on.
  void finish(Corner corner, Word firstRow, llvm::ArrayRef<Variable> sums);

private:
  struct Pixel {
    Word site, column, exists;
  };
  struct Position {
    Word row, column, inside;
  };

  int64_t runLanes() const;
  llvm::SmallVector<Pixel> ownPixels();
  Position positionOf(const Run &run, Corner corner, Word row, Word site);
  void finishByPixel(Corner corner, Word row, llvm::ArrayRef<Word> sums);

  Arguments &arguments;
  Emitter &e;
  ir::KernelOp kernel;
  const Tiling &tiling;
  Product &product;
  std::vector<Run> runs;
};

} // namespace waiops::lowering::spirv
