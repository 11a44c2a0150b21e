// Checks a kernel with SPIRV-Tools, since MLIR serialises invalid modules without complaint.
// Internal.
#pragma once

#include "runtime/core/Status.h"

#include <cstdint>
#include <span>

namespace waiops::lowering::spirv {

/// Against Vulkan 1.3 for a kernel with matrices, and otherwise 1.1.
Status validate(std::span<const uint32_t> code);

} // namespace waiops::lowering::spirv
