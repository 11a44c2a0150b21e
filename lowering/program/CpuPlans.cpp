#include "lowering/program/CpuPlans.h"

#include "lowering/plan/Winograd.h"
#include "lowering/program/Packing.h"

namespace waiops::lowering {
namespace {

Spread spreadOf(Columns columns, int64_t mostRun) {
  constexpr int64_t kElementsInCall = 16384, kMostPositions = 256;
  return {std::min(mostRun, columns.period),
          std::clamp<int64_t>(kElementsInCall / columns.period, 1, kMostPositions)};
}

int64_t mostSumOf(ir::KernelOp kernel) {
  RangeAnalysis ranges;
  int64_t most = 0;
  for (mlir::Value sum : kernel.getBody().getArguments().drop_front(2))
    for (mlir::Operation *user : sum.getUsers()) {
      Interval range = ranges.of(mlir::isa<ir::AssumeOp>(user) ? user->getResult(0) : sum).hull();
      most = std::max({most, -range.lo, range.hi});
    }
  return most;
}

/// A packed pixel is one register.
mlir::Value pack(Program &program, ir::KernelOp kernel, const Blocking &b, int64_t taps,
                 int64_t run, llvm::function_ref<Term(KernelRegion &)> element) {
  PackedShape shape{b.units * b.sum.planes() * taps * b.steps * b.block.fragments,
                    b.lanes * b.stepDepth(), b.limbBytes};
  return buildPacker(program, kernel, shape, spreadOf(Columns::of(shape.channels), run), element);
}

Term packedLimb(KernelRegion &e, ir::KernelOp kernel, const Blocking &b) {
  const Contraction &sum = b.sum;
  Digits digits{e.column};
  Term fragment = digits.take(b.block.fragments), step = digits.take(b.steps);
  Term tapColumn = digits.take(sum.columns.most()), tapRow = digits.take(sum.rows.most());
  Term limb = digits.take(sum.weightLimbs), term = digits.take(sum.terms), unit = digits.rest;

  Term lane = e.channel / b.stepDepth(), inLane = e.channel % b.stepDepth();
  Term column = unit * b.unitColumns() + fragment * b.lanes + lane;
  if (b.block.method == Block::Lanewise) {
    Term own = weightLimbAt(e, kernel, {column, column, tapRow, tapColumn, term, limb});
    return e.select(e.equal(inLane, e.literal(0)), own, e.literal(0));
  }
  Term start = e.lookup(ops::Constants(b.unitStart), unit);
  Term depth = start + step * b.stepDepth() + inLane;
  return weightLimbAt(e, kernel, {column, depth, tapRow, tapColumn, term, limb});
}

/// What each tap along an axis adds to `point`, for a unit whose taps start at `offsets[unit]`.
std::vector<Term> sharesOfTaps(KernelRegion &e, const std::vector<int64_t> &offsets, int64_t taps,
                               Term unit, Term point) {
  // A phase with fewer taps than the most may run past the window, with weights of 0.
  constexpr int64_t kPlaces = 2 * winograd::kTaps;
  std::vector<int64_t> table;
  for (const auto &row : winograd::kWeightTransform) {
    llvm::append_range(table, row);
    table.resize(table.size() + kPlaces - winograd::kTaps);
  }
  Term offset = e.lookup(ops::Constants(offsets), unit), first = point * kPlaces + offset;
  std::vector<Term> shares;
  for (int64_t tap = 0; tap < taps; ++tap)
    shares.push_back(e.lookup(ops::Constants(table), first + tap));
  return shares;
}

Term transformedLimb(KernelRegion &e, mlir::Value packed, const Blocking &b) {
  int64_t tapPixels = b.steps * b.block.fragments;
  Digits digits{e.column};
  Term inTap = digits.take(tapPixels), across = digits.take(winograd::kPoints);
  Term down = digits.take(winograd::kPoints), plane = digits.rest, unit = plane / b.sum.planes();
  std::vector<Term> byRow =
      sharesOfTaps(e, b.byUnit([&](int64_t r, int64_t) { return b.haloRows.offset[r]; }),
                   b.sum.rows.most(), unit, down);
  std::vector<Term> byColumn =
      sharesOfTaps(e, b.byUnit([&](int64_t, int64_t c) { return b.haloColumns.offset[c]; }),
                   b.sum.columns.most(), unit, across);

  Term total = e.literal(0), first = plane * (b.taps() * tapPixels);
  first = first + inTap;
  for (int64_t tap = 0; tap < b.taps(); ++tap) {
    Term share = byRow[tap / b.sum.columns.most()] * byColumn[tap % b.sum.columns.most()];
    total = total + e.read(packed, e.channel, e.row, first + tap * tapPixels) * share;
  }
  return total;
}

} // namespace

mlir::DictionaryAttr planForCpu(ir::KernelOp kernel, const Machine &machine) {
  Columns columns = columnsOf(kernel);
  if (!kernel.getContraction())
    return toAttribute(kernel.getContext(),
                       spreadOf(columns, runOf(columns, machine.target.instructions)));
  return toAttribute(kernel.getContext(),
                     chooseBlock(contractionOf(kernel), columns, mostSumOf(kernel), machine));
}

mlir::Value packForCpu(Program &program, ir::KernelOp kernel, const Machine &machine) {
  // Gathering is done a lane at a time, so a longer run would only take longer to compile.
  constexpr int64_t kGatheredRun = 4, kAdjacentRun = 16;
  Blocking b = blockingOf(kernel, machine);
  mlir::Value packed = pack(program, kernel, b, b.taps(), kGatheredRun,
                            [&](KernelRegion &e) { return packedLimb(e, kernel, b); });
  if (!b.isWinograd())
    return packed;
  return pack(program, kernel, b, winograd::kPoints * winograd::kPoints, kAdjacentRun,
              [&](KernelRegion &e) { return transformedLimb(e, packed, b); });
}

} // namespace waiops::lowering
