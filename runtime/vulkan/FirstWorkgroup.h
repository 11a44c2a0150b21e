// Lets a dispatch start at any of its workgroups. Internal.
//
// vkCmdDispatchBase is meant for this, but gave wrong results on NVIDIA's driver 580.
#pragma once

#include "runtime/core/Status.h"

#include <cstdint>
#include <span>
#include <vector>

namespace waiops::vulkan {

/// Gives a kernel that adds push constant number `parameter`, which lies past this one's own, to
/// the number of each workgroup.
Result<std::vector<uint32_t>> addFirstWorkgroup(std::span<const uint32_t> code, uint32_t parameter);

} // namespace waiops::vulkan
