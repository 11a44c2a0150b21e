#include "lowering/cpu/Kernels.h"

#include "lowering/cpu/EdgeKernel.h"
#include "lowering/cpu/MachineCode.h"
#include "lowering/cpu/Run.h"
#include "lowering/cpu/TiledKernel.h"
#include "lowering/plan/Attributes.h"
#include "lowering/plan/Large.h"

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
  Arguments arguments(*module, name, emitted.layout, isInLargeProgram(kernel));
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

  emitted.function = share({name, arguments.e.scratchBytes(), arguments.e.function()});
  return emitted;
}

size_t KernelModule::share(const Function &fresh) {
  using Equivalence = mlir::OperationEquivalence;
  mlir::Region &body = fresh.op->getRegion(0);
  llvm::hash_code hash = llvm::hash_value(fresh.scratchBytes);
  body.walk([&](mlir::Operation *op) {
    hash = llvm::hash_combine(hash, op->getName(), op->hashProperties());
  });
  for (auto [_, number] : llvm::make_range(numbersByHash.equal_range(hash)))
    if (functions[number].scratchBytes == fresh.scratchBytes &&
        Equivalence::isRegionEquivalentTo(&functions[number].op->getRegion(0), &body,
                                          Equivalence::IgnoreLocations)) {
      fresh.op->erase();
      return number;
    }
  numbersByHash.emplace(hash, functions.size());
  functions.push_back(fresh);
  return functions.size() - 1;
}

} // namespace waiops::lowering::cpu
