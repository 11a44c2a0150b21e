#include "lowering/cpu/Kernels.h"

#include "lowering/cpu/EdgeKernel.h"
#include "lowering/cpu/MachineCode.h"
#include "lowering/cpu/Run.h"
#include "lowering/cpu/TiledKernel.h"
#include "lowering/plan/Attributes.h"

namespace waiops::lowering::cpu {
namespace {

/// A workgroup is a stretch of one row.
void emitPlainKernel(Arguments &arguments, ir::KernelOp kernel, Spread plan) {
  Emitter &e = arguments.e;
  Columns columns = columnsOf(kernel);
  Lanes width = arguments.size(kernel.getWidth()), stretches = ceilDivide(width, plan.threads);
  Lanes row = arguments.firstRow() + e.workgroup() / stretches;
  Lanes begin = e.workgroup() % stretches * plan.threads;
  Lanes end = begin + e.min(width - begin, plan.threads);
  e.loop(lowering::ceilDivide(columns.channels, plan.run), [&](Lanes run) {
    Run body(arguments, kernel.getBody(), columns, plan.run, run * plan.run);
    e.loop(begin, end, [&](Lanes column) { body.evaluate({row, column}); });
  });
}

} // namespace

KernelModule::KernelModule(mlir::MLIRContext *context, Machine machine)
    : module(mlir::ModuleOp::create(mlir::UnknownLoc::get(context))), machine(std::move(machine)) {
  loadDialects(context);
}

EmittedKernel KernelModule::add(ir::KernelOp kernel) {
  EmittedKernel emitted{Layout(kernel)};
  std::optional<Edge> edge = Edge::of(kernel);
  if (edge)
    emitted.layout.sizes.push_back({edge->tensor.getHeight()});

  std::string name = "kernel" + std::to_string(functions.size());
  Arguments arguments(*module, name, emitted.layout);
  if (edge) {
    emitEdgeKernel(arguments, *edge);
    emitted.columns = Edge::kPixels;
    emitted.flattened = edge->tensor;
  } else if (kernel.getContraction()) {
    Blocking blocking = blockingOf(kernel, machine);
    emitTiledKernel(arguments, kernel, blocking);
    emitted.rows = blocking.siteRows();
    emitted.columns = blocking.siteColumns();
  } else {
    auto plan = fromAttribute<Spread>(kernel.getPlanAttr());
    emitPlainKernel(arguments, kernel, plan);
    emitted.columns = plan.threads;
  }
  emitted.constants = std::move(arguments.pool);

  Function fresh{name, arguments.e.scratchBytes(), arguments.e.function()};
  emitted.function = llvm::find_if(functions,
                                   [&](const Function &earlier) {
                                     return earlier.scratchBytes == fresh.scratchBytes &&
                                            mlir::OperationEquivalence::isRegionEquivalentTo(
                                                &earlier.op->getRegion(0), &fresh.op->getRegion(0),
                                                mlir::OperationEquivalence::IgnoreLocations);
                                   }) -
                     functions.begin();
  if (emitted.function < functions.size())
    fresh.op->erase();
  else
    functions.push_back(fresh);
  return emitted;
}

} // namespace waiops::lowering::cpu
