#include "lowering/cpu/Run.h"

#include <llvm/ADT/TypeSwitch.h>

namespace waiops::lowering::cpu {

namespace arith = mlir::arith;
namespace scf = mlir::scf;

Run::Run(Arguments &arguments, mlir::Region &region, Columns columns, int64_t lanes, Lanes first)
    : arguments(arguments), e(arguments.e), block(region.front()), columns(columns), lanes(lanes),
      first(first), channel(columns.phases() == 1 ? first : first % columns.period) {
  region.walk([&](ir::PerColumnOp list) {
    values[list] = perColumn(list.getValues());
    hoisted.insert(list);
  });
  region.walk([&](ir::ReadOp op) {
    if (readsAdjacentChannels(op))
      adjacent[op] = arguments.constants(
          op.getChannel().getDefiningOp<ir::PerColumnOp>().getValues(), first, 1);
  });
  auto isKnown = [&](mlir::Value x) { return values.contains(x) || x.getParentBlock() != &block; };
  for (mlir::Operation &op : block)
    if (op.getNumResults() > 0 && op.getNumRegions() == 0 &&
        llvm::all_of(op.getOperands(), isKnown) && hoisted.insert(&op).second)
      bind(op.getResults(), emit(&op));
}

Lanes Run::perColumn(llvm::ArrayRef<int64_t> list) {
  bool sameInRuns = true;
  for (int64_t n = 0; n < columns.count(); ++n)
    sameInRuns = sameInRuns && list[n] == list[n - n % lanes];
  return arguments.constants(list, first, sameInRuns ? 1 : lanes);
}

/// Whether the live lanes of every run read channels that follow one another, and all its lanes
/// would then stay in the pixel.
bool Run::readsAdjacentChannels(ir::ReadOp read) const {
  auto channels = read.getChannel().getDefiningOp<ir::PerColumnOp>();
  if (!channels || lanes == 1)
    return false;
  llvm::ArrayRef<int64_t> list = channels.getValues();
  int64_t room = ir::bufferOf(read.getBuffer()).paddedChannels();
  return llvm::all_of(llvm::seq(columns.count()), [&](int64_t n) {
    int64_t start = list[n - n % lanes];
    return !columns.isLive(n) || (list[n] == start + n % lanes && start + lanes <= room);
  });
}

void Run::bind(mlir::ValueRange names, llvm::ArrayRef<Lanes> all) {
  for (auto [name, value] : llvm::zip_equal(names, all))
    values[name] = value;
}

Values Run::evaluate(llvm::ArrayRef<Lanes> blockArguments) {
  bind(block.getArguments(), blockArguments);
  return emit(block);
}

Values Run::emit(mlir::Block &nested) {
  for (mlir::Operation &op : nested.without_terminator())
    if (!hoisted.contains(&op))
      bind(op.getResults(), emit(&op));
  return llvm::map_to_vector(nested.getTerminator()->getOperands(),
                             [&](mlir::Value x) { return values.at(x); });
}

/// What leaves a loop or a branch has every lane, so that all its sources have one type.
Values Run::widen(Values all) {
  for (Lanes &each : all)
    each = e.splat(each, lanes);
  return all;
}

Lanes Run::operand(mlir::Operation *op, unsigned index) {
  mlir::Value name = op->getOperand(index);
  // Instructions are chosen block by block, and a 32×32→64 product is seen only beside its casts.
  // These shifts say that much of an earlier cast, and cost nothing.
  Lanes x = values.at(name);
  if (auto cast = name.getDefiningOp<arith::ExtSIOp>();
      cast && mlir::isa<arith::MulIOp>(op) && hoisted.contains(cast))
    return (x << 32) >> 32;
  // A divisor of 0 would trap. It can occur in a junk lane, or where a select drops the result.
  if (index == 1 && mlir::isa<arith::DivUIOp, arith::RemUIOp>(op)) {
    Lanes zero = e.number(0, x.bits()), one = e.number(1, x.bits());
    return e.select(e.compare(Emitter::Predicate::eq, x, zero), one, x);
  }
  return x;
}

Values Run::emit(mlir::Operation *op) {
  return llvm::TypeSwitch<mlir::Operation *, Values>(op)
      .Case([&](arith::ConstantIntOp constant) -> Values { return {arguments.number(constant)}; })
      .Case([&](ir::ParameterOp size) -> Values {
        return {arguments.size(size.getSize(), size.getHigh())};
      })
      .Case([&](ir::RootOp root) -> Values { return {e.root(values.at(root.getValue()))}; })
      .Case([&](ir::LookupOp lookup) -> Values {
        Lanes index = values.at(lookup.getIndex());
        if (columns.channels % lanes != 0)
          index = e.unsignedMin(index, int64_t(lookup.getCount()) - 1);
        return {arguments.lookUp(lookup, index)};
      })
      .Case([&](ir::ReadOp element) -> Values { return {read(element)}; })
      .Case([&](ir::WriteOp element) {
        write(element);
        return Values();
      })
      .Case([&](ir::RaiseOp flag) {
        raise(flag);
        return Values();
      })
      .Case([&](scf::ForOp nested) { return loop(nested); })
      .Case([&](scf::IfOp branch) {
        return e.branch(
            e.firstLane(values.at(branch.getCondition())),
            [&] { return widen(emit(*branch.thenBlock())); },
            [&] { return widen(emit(*branch.elseBlock())); });
      })
      .Default([&](mlir::Operation *) {
        Values operands;
        for (unsigned index = 0; index < op->getNumOperands(); ++index)
          operands.push_back(operand(op, index));
        return e.apply(op, operands);
      });
}

Values Run::loop(scf::ForOp op) {
  Lanes begin = e.firstLane(values.at(op.getLowerBound()));
  Lanes end = e.firstLane(values.at(op.getUpperBound()));
  Lanes step = e.firstLane(values.at(op.getStep()));
  Values initial =
      widen(llvm::map_to_vector(op.getInitArgs(), [&](mlir::Value x) { return values.at(x); }));
  return e.loop(begin, end, step, initial, [&](Lanes index, const Values &carried) {
    values[op.getInductionVar()] = index;
    bind(op.getRegionIterArgs(), carried);
    return widen(emit(*op.getBody()));
  });
}

Lanes Run::read(ir::ReadOp op) {
  ir::BufferOp buffer = ir::bufferOf(op.getBuffer());
  int64_t bytes = buffer.elementBytes();
  auto bits = unsigned(8 * bytes);
  Lanes pixel = arguments.pixelIndex(buffer, values.at(op.getRow()), values.at(op.getColumn()));
  Lanes inPixel = values.at(op.getChannel()), stored;
  Address start = arguments.start(buffer);
  if (pixel.count() > 1) {
    Lanes element = e.resize(pixel, 64, false) * (buffer.pixelBytes() / bytes);
    stored = e.gather(start, element + e.resize(inPixel, 64, false), bits);
  } else if (adjacent.contains(op)) {
    stored = e.load(start.at(pixel, buffer.pixelBytes()).at(adjacent.at(op), bytes), bits, lanes);
  } else {
    stored = e.gather(start.at(pixel, buffer.pixelBytes()), inPixel, bits);
  }
  return e.resize(op.getHigh() ? stored >> 32 : stored, 32) + int64_t(buffer.getOffset());
}

void Run::write(ir::WriteOp op) {
  ir::BufferOp buffer = ir::bufferOf(op.getBuffer());
  Lanes stored = e.resize(values.at(op.getWords().front()), 8 * buffer.elementBytes(), false);
  if (buffer.elementBytes() == 8)
    stored = stored | (e.resize(values.at(op.getWords().back()), 64, false) << 32);
  stored = e.splat(stored - int64_t(buffer.getOffset()), lanes);
  Address pixel =
      arguments.pixel(buffer, values.at(block.getArgument(0)), values.at(block.getArgument(1)));
  e.store(pixel.at(channel, buffer.elementBytes()), stored);
}

void Run::raise(ir::RaiseOp op) {
  Lanes channels = channel + e.numbers(llvm::to_vector(llvm::seq(lanes)));
  Lanes live = e.less(channels, columns.channels);
  e.when(e.any(values.at(op.getCondition()) & live),
         [&] { e.storeAtomically(arguments.start(op.getFlag()), e.number(1)); });
}

} // namespace waiops::lowering::cpu
