// Catches a driver that silently ends long loops. Internal.
//
// Older releases of lavapipe give all the loops of a kernel one budget of iterations, and once it
// is spent they leave each loop after a single pass. So a short loop at the very end of the kernel
// runs its full course exactly when nothing before it was cut short.
#pragma once

#include "runtime/core/Status.h"

#include <cstdint>
#include <span>
#include <vector>

namespace waiops::vulkan {

/// Gives a kernel that runs this one and then that loop. The buffer at `binding` must start with a
/// word of 0, which becomes 1 if the loop is cut.
Result<std::vector<uint32_t>> addLoopGuard(std::span<const uint32_t> code, uint32_t binding);

} // namespace waiops::vulkan
