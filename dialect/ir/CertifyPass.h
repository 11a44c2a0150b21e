// --waiops-certify: steps 4 to 8 of loading, on each waiops.graph of a module. Internal.
#pragma once

#include <memory>

namespace mlir {
class Pass;
} // namespace mlir

namespace waiops::ir {

/// It replaces whatever bounds the graph had with the normative ones.
std::unique_ptr<mlir::Pass> createCertifyPass();
void registerCertifyPass();

} // namespace waiops::ir
