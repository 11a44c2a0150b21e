// Statistics of whole planes, as trees of ordinary kernels. Internal.
#pragma once

#include "lowering/program/Elements.h"

namespace waiops::lowering {

/// Adds the kernels that gather the statistics of `op`, which is part of kernel number `kernel`.
void buildStatistics(Tensors &tensors, mlir::Operation *op, int64_t kernel, const Machine &machine);

/// Adds a kernel whose body is `element`, and gives the buffer that it fills.
mlir::Value buildMap(Tensors &tensors, const std::string &label, Sides sides, int64_t channels,
                     llvm::function_ref<Term(Elements &)> element);

/// Stores `value`, the element in hand, in a new buffer that is as narrow as its range allows.
mlir::Value storeInNewBuffer(Program &program, KernelRegion &body, const std::string &label,
                             Sides sides, int64_t channels, Term value);

} // namespace waiops::lowering
