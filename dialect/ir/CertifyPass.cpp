#include "dialect/ir/CertifyPass.h"

#include "dialect/check/Certify.h"
#include "dialect/ir/Diagnostics.h"
#include "dialect/ir/ListingConversion.h"

#include <mlir/Pass/Pass.h>

namespace waiops::ir {
namespace {

Status certifyInPlace(GraphOp graph, Profile profile) {
  WAIOPS_ASSIGN(Listing listing, listingOf(graph));
  WAIOPS_TRY(certify(listing, profile));
  recordCertificate(graph, listing);
  return ok();
}

struct CertifyPass : mlir::PassWrapper<CertifyPass, mlir::OperationPass<mlir::ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(CertifyPass)

  CertifyPass() = default;
  CertifyPass(const CertifyPass &other) : PassWrapper(other) {}

  llvm::StringRef getArgument() const override { return "waiops-certify"; }
  llvm::StringRef getDescription() const override {
    return "Run steps 4 to 8 of loading, and put the bounds in the types";
  }

  void runOnOperation() override {
    for (GraphOp graph : getOperation().getOps<GraphOp>())
      if (failed(report(graph, certifyInPlace(graph, profile))))
        signalPassFailure();
  }

  Option<Profile> profile{
      *this, "profile", llvm::cl::desc("The profile that the graph must meet"),
      llvm::cl::init(Profile::Acc64),
      llvm::cl::values(clEnumValN(Profile::Acc32, "acc32", "Every value fits 32 bits"),
                       clEnumValN(Profile::Acc64, "acc64", "Every value fits 64 bits"))};
};

} // namespace

std::unique_ptr<mlir::Pass> createCertifyPass() { return std::make_unique<CertifyPass>(); }

void registerCertifyPass() { mlir::registerPass(createCertifyPass); }

} // namespace waiops::ir
