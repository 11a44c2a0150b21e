// Kernels that copy a tiled kernel's weights into another order. Internal.
#pragma once

#include "lowering/program/Program.h"

namespace waiops::lowering {

/// Takes mixed-radix digits off a number, lowest first.
struct Digits {
  Term rest;

  Term take(int64_t radix) {
    Term digit = rest % radix;
    rest = rest / radix;
    return digit;
  }
};

struct WeightIndex {
  Term column, depth, tapRow, tapColumn, term, limb;
};

/// One limb of a weight of `kernel`, for the row at hand; 0 past the end of the depth.
Term weightLimbAt(KernelRegion &e, ir::KernelOp kernel, const WeightIndex &at);

struct PackedShape {
  int64_t pixels, channels, elementBytes;
};

/// Gives a buffer that holds `element`, with a row for each row of weights. Its kernel is an
/// initialiser, or runs ahead of `kernel` if the weights arrive with the decode.
mlir::Value buildPacker(Program &program, ir::KernelOp kernel, PackedShape shape, Spread plan,
                        llvm::function_ref<Term(KernelRegion &)> element);

} // namespace waiops::lowering
