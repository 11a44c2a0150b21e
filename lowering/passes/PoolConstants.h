// The last pass over a large program's kernels. Internal.
#pragma once

#include <mlir/Pass/Pass.h>

namespace waiops::lowering {

std::unique_ptr<mlir::Pass> createPoolConstants();

} // namespace waiops::lowering
