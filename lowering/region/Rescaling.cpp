// Rounding shifts in few instructions.
//
// An epilogue spends most of its time on (x·mul + add + half) >> shift, with all three constants
// differing by channel. Scaling a channel's `mul` and `add` by 2^k and shifting k bits further
// gives the same value, so the constants can be aligned on one shift. When that shift is 32, the
// result is simply the high word of one 32×32→64 multiply-add.

#include "dialect/ops/Rounding.h"
#include "lowering/region/Scalars.h"

#include "dialect/ir/KernelOps.h"

namespace waiops::lowering {
namespace {

namespace arith = mlir::arith;

/// x·mul + add in wrapping arithmetic, with `mul` and `add` known in each column.
struct Affine {
  Term x, mul, add;
};

/// Takes constants off `n` for as long as what is left does not outgrow 32 bits.
Affine decompose(Scalars &s, Term n) {
  Affine form{n, s.literal(1), s.literal(0)}, best = form;
  while (mlir::Operation *op = form.x.value.getDefiningOp()) {
    if (auto assume = mlir::dyn_cast<ir::AssumeOp>(op)) {
      form.x = s.wrap(assume.getValue());
      continue;
    }
    if (!mlir::isa<arith::AddIOp, arith::MulIOp>(op) ||
        !s.wrap(op->getOperand(1)).range().isKnown())
      break;
    Term constant = s.wrap(op->getOperand(1)) * form.mul;
    form.x = s.wrap(op->getOperand(0));
    if (mlir::isa<arith::AddIOp>(op))
      form.add = form.add + constant;
    else
      form.mul = constant;
    if (form.x.range().fits32())
      best = form;
  }
  return best;
}

/// Whether every column of `range`, shifted left by that column's `bits`, lies in `room`.
bool fitsShifted(const Range &range, const Range &bits, Interval room) {
  return Range::all(
      [room](Interval x, Interval by) {
        return by.hi < 63 && Interval{room.lo >> by.hi, room.hi >> by.hi}.contains(x);
      },
      range, bits);
}

/// x + k, if that only changes a constant which is already added on the way to x, and widens
/// nothing.
std::optional<Term> addForFree(Scalars &s, Term x, Term k) {
  mlir::Operation *op = x.value.getDefiningOp();
  Range moved = Range::map([](Interval a, Interval b) { return apply(Binary::Add, a, b); },
                           x.range(), k.range());
  if (!op || moved.fits32() != x.range().fits32() || moved.hull() == Range().hull())
    return std::nullopt;
  std::optional<Term> result;
  if (mlir::isa<ir::AssumeOp>(op)) {
    result = addForFree(s, s.wrap(op->getOperand(0)), k);
  } else if (mlir::isa<arith::AddIOp, arith::ShRSIOp>(op) &&
             s.wrap(op->getOperand(1)).range().isKnown()) {
    Term constant = s.wrap(op->getOperand(1));
    if (mlir::isa<arith::AddIOp>(op))
      return x + k;
    if (fitsShifted(k.range(), constant.range(), Interval::of<int64_t>()))
      result = addForFree(s, s.wrap(op->getOperand(0)), s.shiftLeft(k, constant));
    result = result ? std::optional(s.shiftRight(*result, constant)) : std::nullopt;
  }
  return result ? std::optional(s.within(*result, moved)) : std::nullopt;
}

} // namespace

/// A clamp from 0 is one instruction on recent GPUs. The lower limit goes into the rescale before
/// it, and comes back in whatever constant is added next.
Term Scalars::saturate(Term x, Interval limits) {
  Interval range = x.range().hull();
  bool twoSided = range.lo < limits.lo && range.hi > limits.hi && limits.fits32();
  std::optional<Term> raised = limits.lo == 0 ? x
                               : twoSided     ? addForFree(*this, x, literal(-limits.lo))
                                              : std::nullopt;
  if (!raised || !twoSided)
    return clamp(x, literal(limits.lo), literal(limits.hi));
  return max(min(*raised, literal(limits.hi - limits.lo)), literal(0)) + limits.lo;
}

/// (n + half) >> shift, if the sum cannot wrap.
std::optional<Term> Scalars::scaleDown(Term n, const Range &half, const Range &shift) {
  if (!Range::all([](Interval x, Interval h) { return x.hi <= INT64_MAX - h.hi; }, n.range(), half))
    return std::nullopt;
  Range sum =
      Range::map([](Interval x, Interval h) { return apply(Binary::Add, x, h); }, n.range(), half);
  Term bits = perColumn(shift.values());
  Affine form = decompose(*this, n);
  form.add = form.add + perColumn(half.values());

  // The sum scaled by 2^up, of which `lift` bits go into x and the rest into the multiplier.
  auto scaled = [&](Term up, int64_t lift) {
    Term x = shiftLeft(form.x, literal(lift));
    Term product = x * shiftLeft(form.mul, up - lift);
    Range range = Range::map([](Interval a, Interval b) { return apply(Binary::ShiftLeft, a, b); },
                             sum, up.range());
    return within(product + shiftLeft(form.add, up), range);
  };

  if (sum.fits32()) {
    Term common = literal(shift.hull().hi), up = common - bits;
    if (fitsShifted(sum, up.range(), Interval::of<int32_t>()))
      return shiftRight(scaled(up, 0), common);
    return shiftRight(scaled(literal(0), 0), bits);
  }

  for (int64_t lift = 0; lift < 31; ++lift) {
    if (!fitsShifted(form.x.range(), Interval{lift, lift}, Interval::of<int32_t>()))
      break;
    Term rest = max(bits + (lift - 32), literal(0)), up = rest + 32 - bits;
    if (fitsShifted(form.mul.range(), (up - lift).range(), Interval::of<int32_t>()) &&
        fitsShifted(sum, up.range(), Interval::of<int64_t>()))
      return shiftRight(shiftRight(scaled(up, lift), literal(32)), rest);
  }

  // A value past 32 bits: the high word still saves a 64-bit shift.
  Term rest = max(bits - 32, literal(0)), up = rest + 32 - bits;
  if (!form.x.range().fits32() && fitsShifted(sum, up.range(), Interval::of<int64_t>()))
    return shiftRight(shiftRight(scaled(up, 0), literal(32)), rest);
  return shiftRight(scaled(literal(0), 0), bits);
}

Term Scalars::roundingShift(Term n, Term shift, ops::Round round) {
  if (shift.range().constant() == 0)
    return n;
  bool nearest = round == ops::Round::HalfUp ||
                 (round == ops::Round::Double && shift.range().hull().hi <= 31) ||
                 (round == ops::Round::HalfAway && n.range().hull().lo >= 0);
  if (shift.range().isKnown() && (nearest || round == ops::Round::Floor)) {
    Term half = nearest ? shiftRight(shiftLeft(literal(1), shift), literal(1)) : literal(0);
    if (std::optional<Term> result = scaleDown(n, half.range(), shift.range()))
      return *result;
  }
  return ops::roundingShift(*this, n, shift, round);
}

} // namespace waiops::lowering
