// A lowered program as a bundle's variant of native code. Internal.
#pragma once

#include "lowering/export/VariantBuilder.h"

namespace llvm {
class ThreadPoolInterface;
} // namespace llvm

namespace waiops::lowering {

Result<fb::VariantT> exportCpuVariant(ir::ProgramOp program, const Machine &machine,
                                      const PackedGraph &source,
                                      llvm::ThreadPoolInterface &threads);

/// Registers --waiops-emit-native, which shows the functions that such a variant is made from.
void registerEmitNativePass();

} // namespace waiops::lowering
