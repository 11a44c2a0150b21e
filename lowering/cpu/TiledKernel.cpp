#include "lowering/cpu/TiledKernel.h"

#include "lowering/cpu/Product.h"
#include "lowering/cpu/Run.h"

namespace waiops::lowering::cpu {
namespace {

Sites sitesOfWorkgroup(Arguments &arguments, ir::KernelOp kernel, const Blocking &b) {
  Emitter &e = arguments.e;
  Lanes width = ceilDivide(arguments.size(kernel.getWidth()), b.columns.across);
  Lanes blocks = ceilDivide(width, b.siteColumns());
  Lanes row = arguments.firstRow() + e.workgroup() / blocks * b.siteRows();
  Lanes column = e.workgroup() % blocks * b.siteColumns();
  return {row, column, e.min(arguments.endRow() - row, b.siteRows()),
          e.min(width - column, b.siteColumns())};
}

int64_t accumulatorBytes(const Blocking &b) {
  return b.siteRows() * b.siteColumns() * b.unitBytes();
}

/// Evaluates the body at each site of the block, for the run of columns whose sums start at `sums`.
void finishRun(const TileContext &context, ir::KernelOp kernel, Lanes first, Address sums) {
  Emitter &e = context.e;
  const Blocking &b = context.b;
  const Sites &sites = context.sites;
  Run body(context.arguments, kernel.getBody(), b.columns, b.epilogueLanes, first);

  // The plane may end between the phases of its last sites.
  Lanes phase = first / b.columns.period;
  Lanes top = sites.row * b.columns.down + phase / b.columns.across % b.columns.down;
  Lanes left = sites.column * b.columns.across + phase % b.columns.across;
  auto countBelow = [&](mlir::Value side, Lanes from, int64_t step, Lanes most) {
    return e.min(ceilDivide(e.max(context.arguments.size(side) - from, 0), step), most);
  };
  Lanes rows = countBelow(kernel.getHeight(), top, b.columns.down, sites.rows);
  Lanes columns = countBelow(kernel.getWidth(), left, b.columns.across, sites.columns);

  e.loop(rows, [&](Lanes row) {
    Lanes y = top + row * b.columns.down;
    Address line = sums.at(row, b.siteColumns() * b.unitBytes());
    e.loop(columns, [&](Lanes column) {
      Values given{y, left + column * b.columns.across};
      Address site = line.at(column, b.unitBytes());
      for (int64_t index = 0; index < b.sum.accumulators(); ++index)
        given.push_back(e.load(site + index * accumulatorBytes(b), 32, b.epilogueLanes));
      body.evaluate(given);
    });
  });
}

} // namespace

void emitTiledKernel(Arguments &arguments, ir::KernelOp kernel, const Blocking &b) {
  Emitter &e = arguments.e;
  Sites sites = sitesOfWorkgroup(arguments, kernel, b);
  Halo halo(arguments, kernel, b, sites);
  Lanes zero = e.number(0);
  Address weights =
      arguments.pixel(kernel.getPacked(), b.sum.weightsByRow != 0 ? sites.row : zero, zero);
  TileContext context{arguments, e, b, sites, halo, weights, RegisterTile(e, b)};
  std::unique_ptr<Product> product =
      b.isWinograd() ? makeWinogradProduct(context) : makeDirectProduct(context);

  // Sums wait in the first-level cache, so that the body is emitted once and has every register.
  Address sums = e.scratch(b.sum.accumulators() * accumulatorBytes(b));
  e.loop(b.units, [&](Lanes unit) {
    e.loop(b.sum.accumulators(),
           [&](Lanes index) { product->sum(unit, index, sums.at(index, accumulatorBytes(b))); });
    e.loop(std::min(b.unitColumns(), b.columns.count()) / b.epilogueLanes, [&](Lanes run) {
      Lanes inUnit = run * b.epilogueLanes, first = unit * b.unitColumns() + inUnit;
      Lanes inPeriod = e.less(first % b.columns.period, b.columns.channels);
      e.when(inPeriod & e.less(first, b.columns.count()),
             [&] { finishRun(context, kernel, first, sums.at(inUnit, 4)); });
    });
  });
}

} // namespace waiops::lowering::cpu
