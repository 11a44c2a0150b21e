#include "lowering/region/Ranges.h"

#include "dialect/ir/KernelOps.h"
#include "lowering/region/Binary.h"

#include <llvm/ADT/TypeSwitch.h>
#include <mlir/Dialect/SCF/IR/SCF.h>

#include <cmath>

namespace waiops::lowering {

namespace arith = mlir::arith;

Range::Range(llvm::ArrayRef<Interval> each)
    : intervals(llvm::all_equal(each) ? each.take_front() : each) {}

Range Range::fromPairs(llvm::ArrayRef<int64_t> pairs) {
  llvm::SmallVector<Interval> each;
  for (size_t i = 0; i + 1 < pairs.size(); i += 2)
    each.push_back({pairs[i], pairs[i + 1]});
  return each.empty() ? Range() : Range(each);
}

Range Range::exactly(llvm::ArrayRef<int64_t> values) {
  llvm::SmallVector<Interval> each;
  for (int64_t value : values)
    each.push_back({value, value});
  return Range(each);
}

Interval Range::hull() const {
  Interval result = intervals.front();
  for (Interval interval : intervals)
    result = waiops::hull(result, interval);
  return result;
}

bool Range::isKnown() const {
  return llvm::all_of(intervals, [](Interval x) { return x.lo == x.hi; });
}

std::optional<int64_t> Range::constant() const {
  return size() == 1 && isKnown() ? std::optional(intervals.front().lo) : std::nullopt;
}

std::vector<int64_t> Range::values() const {
  std::vector<int64_t> result;
  for (Interval interval : intervals)
    result.push_back(interval.lo);
  return result;
}

mlir::DenseI64ArrayAttr Range::toPairs(mlir::MLIRContext *context) const {
  llvm::SmallVector<int64_t> pairs;
  for (Interval interval : intervals)
    pairs.append({interval.lo, interval.hi});
  return mlir::DenseI64ArrayAttr::get(context, pairs);
}

Range apply(Binary kind, const Range &a, const Range &b) {
  return Range::map([kind](Interval x, Interval y) { return apply(kind, x, y); }, a, b);
}

Range intersect(const Range &a, const Range &b) {
  // Disjoint intervals mean that no decode gets here, so any answer will do.
  return Range::map(
      [](Interval x, Interval y) {
        return Interval{std::clamp(x.lo, y.lo, y.hi), std::clamp(x.hi, y.lo, y.hi)};
      },
      a, b);
}

Range compare(arith::CmpIPredicate predicate, const Range &a, const Range &b) {
  auto verdict = [predicate](Interval x, Interval y) -> Interval {
    bool same = x.lo == x.hi && x == y, apart = x.hi < y.lo || y.hi < x.lo;
    switch (predicate) {
    case arith::CmpIPredicate::slt:
      return {x.hi < y.lo, x.lo < y.hi};
    case arith::CmpIPredicate::eq:
      return {same, !apart};
    default:
      return {0, 1};
    }
  };
  return Range::map(verdict, a, b);
}

Range choose(const Range &test, const Range &ifTrue, const Range &ifFalse) {
  auto pick = [](Interval taken, Interval x, Interval y) {
    if (taken.lo != taken.hi)
      return hull(x, y);
    return taken.lo != 0 ? x : y;
  };
  return Range::map(pick, test, ifTrue, ifFalse);
}

Range rangeOfRead(mlir::Value buffer, const Range &channel) {
  Range bounds = Range::fromPairs(ir::bufferOf(buffer).getBounds());
  if (!channel.isKnown())
    return bounds.hull();
  auto last = int64_t(bounds.size() - 1);
  return Range::map([&](Interval c) { return bounds[std::clamp<int64_t>(c.lo, 0, last)]; },
                    channel);
}

const Range &RangeAnalysis::of(mlir::Value value) {
  if (auto found = known.find(value.getImpl()); found != known.end())
    return found->second;
  auto argument = mlir::dyn_cast<mlir::BlockArgument>(value);
  Range range = argument ? ofArgument(argument) : ofResult(mlir::cast<mlir::OpResult>(value));
  unsigned width = value.getType().getIntOrFloatBitWidth();
  Interval all = width == 1 ? Interval{0, 1} : Interval::of<int32_t>();
  if (width < 64 && !all.contains(range.hull()))
    range = all;
  return known[value.getImpl()] = std::move(range);
}

Range RangeAnalysis::ofArgument(mlir::BlockArgument argument) {
  mlir::Operation *owner = argument.getOwner()->getParentOp();
  if (mlir::isa<ir::KernelOp>(owner)) // positions and 32-bit sums
    return Interval::of<int32_t>();
  auto loop = mlir::dyn_cast<mlir::scf::ForOp>(owner);
  if (!loop || argument != loop.getInductionVar())
    return {};
  return Range::map(
      [](Interval first, Interval end) {
        return Interval{first.lo, end.hi > first.lo ? end.hi - 1 : first.lo};
      },
      of(loop.getLowerBound()), of(loop.getUpperBound()));
}

Range RangeAnalysis::ofResult(mlir::OpResult result) {
  mlir::Operation *op = result.getOwner();
  if (std::optional<Binary> kind = binaryOf(op))
    return apply(*kind, of(op->getOperand(0)), of(op->getOperand(1)));
  return llvm::TypeSwitch<mlir::Operation *, Range>(op)
      .Case([](arith::ConstantOp constant) {
        llvm::APInt value = mlir::cast<mlir::IntegerAttr>(constant.getValue()).getValue();
        return Range::exactly(value.getBitWidth() == 1 ? int64_t(value.getBoolValue())
                                                       : value.getSExtValue());
      })
      .Case([](ir::PerColumnOp list) { return Range::exactly(list.getValues()); })
      .Case<ir::SizeOp, ir::ParameterOp, ir::LookupOp>(
          [](auto leaf) { return Range::fromPairs(leaf.getRange()); })
      .Case([&](ir::AssumeOp assume) {
        return intersect(of(assume.getValue()), Range::fromPairs(assume.getRange()));
      })
      .Case([&](ir::ReadOp read) {
        return read.getHigh() ? Range() : rangeOfRead(read.getBuffer(), of(read.getChannel()));
      })
      .Case([&](ir::RootOp root) {
        // A double's square root is exact to the integer below 2^52.
        auto floor = [](int64_t x) {
          return int64_t(std::sqrt(double(std::clamp<int64_t>(x, 0, INT32_MAX))));
        };
        return Range::map([&](Interval x) { return Interval{floor(x.lo), floor(x.hi)}; },
                          of(root.getValue()));
      })
      .Case([&](arith::CmpIOp test) {
        return compare(test.getPredicate(), of(test.getLhs()), of(test.getRhs()));
      })
      .Case([&](arith::SelectOp select) {
        return choose(of(select.getCondition()), of(select.getTrueValue()),
                      of(select.getFalseValue()));
      })
      .Case([&](mlir::scf::IfOp branch) {
        unsigned index = result.getResultNumber();
        return choose(Interval{0, 1}, of(branch.thenYield().getOperand(index)),
                      of(branch.elseYield().getOperand(index)));
      })
      .Case<arith::ExtSIOp, arith::TruncIOp>([&](auto cast) { return of(cast.getIn()); })
      .Default(Range());
}

} // namespace waiops::lowering
