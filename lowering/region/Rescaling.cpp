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

/// x·mul + add in wrapping arithmetic, with `mul` and `add` known in each column.
struct Affine {
  Term x, mul, add;
};

/// `x`, and then an operation with a constant that is known in each column.
struct Step {
  Term x;
  Binary kind;
  Term constant;
};

/// The last step on the way to `value`, promises aside, if it is such a one.
std::optional<Step> lastStepTo(Term value) {
  mlir::Operation *op = value.value.getDefiningOp();
  while (llvm::isa_and_present<ir::AssumeOp>(op))
    op = op->getOperand(0).getDefiningOp();
  std::optional<Binary> kind = op ? binaryOf(op) : std::nullopt;
  if (!kind)
    return std::nullopt;
  Step step{value.owner->wrap(op->getOperand(0)), *kind, value.owner->wrap(op->getOperand(1))};
  return step.constant.range().isKnown() ? std::optional(step) : std::nullopt;
}

/// Takes constants off `n` for as long as what is left does not outgrow 32 bits.
Affine decompose(Scalars &s, Term n) {
  Affine form{n, s.literal(1), s.literal(0)}, best = form;
  while (std::optional<Step> step = lastStepTo(form.x)) {
    if (step->kind == Binary::Add)
      form = {step->x, form.mul, form.add + step->constant * form.mul};
    else if (step->kind == Binary::Multiply)
      form = {step->x, step->constant * form.mul, form.add};
    else
      break;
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
  std::optional<Step> step = lastStepTo(x);
  Range moved = apply(Binary::Add, x.range(), k.range());
  if (!step || moved.fits32() != x.range().fits32() || moved.hull() == Range().hull())
    return std::nullopt;
  if (step->kind == Binary::Add)
    return s.within(step->x + (step->constant + k), moved);
  if (step->kind != Binary::ShiftRight ||
      !fitsShifted(k.range(), step->constant.range(), Interval::of<int64_t>()))
    return std::nullopt;
  std::optional<Term> raised = addForFree(s, step->x, s.shiftLeft(k, step->constant));
  return raised ? std::optional(s.within(s.shiftRight(*raised, step->constant), moved)) : raised;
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
  Range sum = apply(Binary::Add, n.range(), half);
  Term bits = perColumn(shift.values());
  Affine form = decompose(*this, n);
  form.add = form.add + perColumn(half.values());

  // The sum scaled by 2^up, of which `lift` bits go into x and the rest into the multiplier.
  auto scaled = [&](Term up, int64_t lift) {
    Term x = shiftLeft(form.x, literal(lift));
    Term product = x * shiftLeft(form.mul, up - lift);
    return within(product + shiftLeft(form.add, up), apply(Binary::ShiftLeft, sum, up.range()));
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
