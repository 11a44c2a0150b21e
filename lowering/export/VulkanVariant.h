// From a lowered program to one Vulkan variant of a bundle. Internal.
#pragma once

#include "dialect/graph/Graph.h"
#include "dialect/ir/KernelOps.h"
#include "lowering/plan/Machine.h"
#include "runtime/core/Bundle_generated.h"

namespace waiops::lowering {

/// `source` is the bundle's copy of the graph, from which kernels read its lists.
Result<fb::VariantT> exportVulkanVariant(ir::ProgramOp program, const Machine &machine,
                                         const PackedGraph &source);

} // namespace waiops::lowering
