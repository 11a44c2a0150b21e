#include "dialect/ir/CertifyPass.h"
#include "dialect/ir/Dialect.h"
#include "lowering/Compile.h"

#include <mlir/Dialect/Arith/IR/Arith.h>
#include <mlir/Dialect/SCF/IR/SCF.h>
#include <mlir/Dialect/SPIRV/IR/SPIRVDialect.h>
#include <mlir/Tools/mlir-opt/MlirOptMain.h>
#include <mlir/Transforms/Passes.h>

int main(int argc, char **argv) {
  mlir::DialectRegistry registry;
  registry.insert<waiops::ir::WaiopsDialect, mlir::arith::ArithDialect, mlir::scf::SCFDialect,
                  mlir::spirv::SPIRVDialect>();
  mlir::registerCanonicalizerPass();
  mlir::registerCSEPass();
  waiops::ir::registerCertifyPass();
  waiops::registerLoweringPasses();
  return mlir::asMainReturnCode(mlir::MlirOptMain(
      argc, argv, "Runs waiops's passes one by one, or as --waiops-lower=\"target=T\"\n",
      registry));
}
