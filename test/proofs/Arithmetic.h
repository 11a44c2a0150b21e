// An evaluator's arithmetic on the solver's unbounded integers. Internal.
#pragma once

#include "dialect/ops/Evaluator.h"
#include "test/proofs/Lemmas.h"

#include <optional>

namespace waiops::proofs {

class Arithmetic;

struct Term {
  Arithmetic *owner;
  z3::expr value;

  std::optional<int64_t> known() const;
};

Term operator+(const Term &x, const Term &y);
Term operator-(const Term &x, const Term &y);
Term operator*(const Term &x, const Term &y);
Term operator+(const Term &x, int64_t y);
Term operator-(const Term &x, int64_t y);
Term operator*(const Term &x, int64_t y);

/// Claims that each step is defined and, given a `limit`, that its result lies there.
class Arithmetic {
public:
  using Value = Term;
  using Bool = z3::expr;

  explicit Arithmetic(Prover &prover, std::optional<Interval> limit = std::nullopt,
                      Lemmas *lemmas = nullptr)
      : prover(prover), limit(limit), lemmas(lemmas) {}

  Term term(const z3::expr &value) { return {this, value.simplify()}; }
  Term step(const z3::expr &value);
  Term multiply(const Term &x, const Term &y) { return step(times(x.value, y.value)); }
  Term literal(int64_t value) { return {this, prover.number(value)}; }
  /// Stands for every integer of `range`.
  Term any(const char *name, Interval range);
  Bool holds(Interval range, const Term &x);

  Term min(const Term &x, const Term &y) { return select(less(y, x), y, x); }
  Term max(const Term &x, const Term &y) { return select(less(x, y), y, x); }
  /// The mask must be a known run of low bits, and shifts must be by known amounts.
  Term bitAnd(const Term &x, const Term &mask);
  Term shiftLeft(const Term &x, const Term &amount);
  Term shiftRight(const Term &x, const Term &amount);
  Term quotient(const Term &n, const Term &d);
  Term remainder(const Term &n, const Term &d);
  Term isqrt(const Term &x);
  Term roundingShift(const Term &n, const Term &shift, ops::Round round);
  Term saturate(const Term &x, Interval limits) {
    return ops::clamp(*this, x, literal(limits.lo), literal(limits.hi));
  }
  /// KernelProofs has the short cuts, as kernels take them.
  bool knowsProductFits(const Term &, const Term &) const { return false; }

  Bool less(const Term &x, const Term &y) { return x.value < y.value; }
  Bool equal(const Term &x, const Term &y) { return x.value == y.value; }
  Bool both(const Bool &x, const Bool &y) { return x && y; }
  Bool either(const Bool &x, const Bool &y) { return x || y; }
  Bool negate(const Bool &x) { return !x; }
  Term select(const Bool &test, const Term &x, const Term &y);

  /// A list from `anyEntries` stands for every list of its length.
  Term lookup(const ops::Constants &list, const Term &index);
  Term within(const Term &x, Interval range);

  Prover &prover;

private:
  z3::expr powerOfTwo(const Term &amount);
  z3::expr times(const z3::expr &x, const z3::expr &y) {
    return lemmas ? lemmas->multiply(x, y) : x * y;
  }
  Division divide(const Term &n, const Term &d);

  std::optional<Interval> limit;
  Lemmas *lemmas;
};

/// A list of `count` entries that the proof leaves open. Lists with one name are the same list.
ops::Constants anyEntries(std::string_view name, int64_t count);

/// That `y` is R(n, d), in the words of SPEC §3: by its distance from n/d, with no division.
z3::expr isRounded(const z3::expr &y, z3::expr n, const z3::expr &d, ops::Round round);

} // namespace waiops::proofs
