// How much work a finished region is, so that a runtime can pace its kernel. Internal.
#pragma once

#include <mlir/IR/Block.h>

namespace waiops::lowering {

namespace attr {
/// Of a narrowed loop whose end is not a constant, as narrowing drops what bounded it.
inline constexpr llvm::StringLiteral kMostTurns = "waiops.most_turns";
} // namespace attr

/// About how many 32-bit instructions a GPU runs for one column at one position: loops turn as
/// often as they can, and branches take their longer side. `block` has been narrowed.
int64_t stepsOf(mlir::Block &block);

} // namespace waiops::lowering
