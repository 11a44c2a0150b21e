#include "lowering/kernels/spirv/Kernels.h"
#include "lowering/kernels/spirv/Run.h"
#include "lowering/plan/Attributes.h"

namespace waiops::lowering::spirv {

Result<EmittedKernel> emitPlainKernel(ir::KernelOp kernel, const Machine &machine) {
  auto plan = fromAttribute<Spread>(kernel.getPlanAttr());
  Columns columns = columnsOf(kernel);
  Arguments arguments(kernel, {.threads = plan.threads, .packedDot = machine.target.packedDot},
                      [](mlir::Value) { return false; });
  Emitter &e = arguments.e;

  // Neighbouring threads take neighbouring words.
  int64_t runs = ceilDivide(columns.channels, plan.run);
  Word id = e.workgroup() * plan.threads + e.thread();
  Word pixel = id / runs, width = arguments.size(kernel.getWidth());
  Word rowInWindow = pixel / width;
  Word row = arguments.firstRow() + rowInWindow, column = pixel - rowInWindow * width;
  e.when(e.below(row, arguments.endRow()), [&] {
    Run run(arguments, kernel.getBody(), columns, plan.run, id % runs * plan.run, runs * plan.run);
    run.evaluate({{row}, {column}}, e.truth(true));
  });

  WAIOPS_ASSIGN(std::vector<uint32_t> code, e.finish());
  return EmittedKernel{arguments.layout, std::move(code), std::move(arguments.pool)};
}

} // namespace waiops::lowering::spirv
