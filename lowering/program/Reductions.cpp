#include "lowering/program/Reductions.h"

#include "lowering/program/TiledSum.h"

namespace waiops::lowering {
namespace {

/// Values that one thread folds at each level of the tree.
constexpr int64_t kFanIn = 64;

struct Statistic {
  ops::Fold fold = ops::Fold::Sum;
  int64_t width = 1;
};

Statistic statisticOf(const ops::Operator &rules, int index) {
  return std::visit(
      [&]<class Op>(const Op &op) -> Statistic {
        if constexpr (ops::HasStatistics<Op>)
          return {op.statisticFold(index), op.statisticWidth()};
        return {};
      },
      rules);
}

/// One level of the tree: row `r` of the result folds items `r`, `r + rows`, ... of `count`, so
/// that neighbouring threads read neighbouring items.
mlir::Value foldLevel(Tensors &tensors, mlir::Operation *op, Statistic statistic, Term count,
                      llvm::function_ref<Term(Elements &, Term)> item) {
  Sizes &sizes = tensors.program.sizes;
  Sides sides{ceilDivide(count, kFanIn), sizes.literal(statistic.width)};
  mlir::Value result = op->getResult(0);
  return buildMap(tensors, labelOf(result), sides, ir::channelsOf(result), [&](Elements &body) {
    Term items = body.parameter(count), rows = body.parameter(sides.height);
    Interval indices{0, count.range().hull().hi - 1};
    Term mine = body.within((items - 1 - body.row), indices) / rows + 1;
    Term folded = body.fold(statistic.fold, body.within(mine, Interval{1, kFanIn}), [&](Term step) {
      return item(body, body.within(body.row + step * rows, indices));
    });
    bool sums = statistic.fold == ops::Fold::Sum;
    return sums ? body.within(folded, tensors.workingValuesOf(op).working) : folded;
  });
}

} // namespace

mlir::Value storeInNewBuffer(Program &program, KernelRegion &body, const std::string &label,
                             Sides sides, int64_t channels, Term value) {
  Interval range = value.range().hull();
  mlir::Value buffer =
      program.buffer(label, ir::role::kWorking, sides, channels, range, storageFor(range));
  body.write(buffer, value);
  return buffer;
}

mlir::Value buildMap(Tensors &tensors, const std::string &label, Sides sides, int64_t channels,
                     llvm::function_ref<Term(Elements &)> element) {
  Columns columns = Columns::of(channels);
  ir::KernelOp kernel = tensors.program.kernel(label, ir::stage::kCompute, sides, columns);
  Elements body(tensors, -1, kernel.getBody(), columns, sides);
  mlir::Value buffer =
      storeInNewBuffer(tensors.program, body, label, sides, channels, element(body));
  body.finish();
  return buffer;
}

void buildStatistics(Tensors &tensors, mlir::Operation *op, int64_t kernel,
                     const Machine &machine) {
  ops::Operator rules = ir::rulesOf(op);
  Sides plane = tensors.sides.at(op->getOperand(0));
  for (int index = 0; index < ops::statisticsOf(rules); ++index) {
    Sizes &sizes = tensors.program.sizes;
    Term positions = sizes.limited(
        sizes.within(plane.height * plane.width, Interval{1, ops::positionsOf(rules)}));
    Statistic statistic = statisticOf(rules, index);
    mlir::Value partial =
        isTiled(op)
            ? buildTiledGram(tensors, op, kernel, positions, machine)
            : foldLevel(tensors, op, statistic, positions, [&](Elements &body, Term position) {
                Term width = body.parameter(plane.width);
                Term row = position / width, column = position % width;
                return body.termAt(op, index, {body.channel, row, column}, body.column);
              });
    for (Term rows; (rows = tensors.program.sidesOf(partial).height).range().hull().hi > 1;)
      partial = foldLevel(tensors, op, statistic, rows, [&](Elements &body, Term row) {
        return body.read(partial, body.channel, row, body.column);
      });
    tensors.statistics[op].push_back(partial);
  }
}

} // namespace waiops::lowering
