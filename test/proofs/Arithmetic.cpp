#include "test/proofs/Arithmetic.h"

#include "dialect/ops/Rounding.h"

namespace waiops::proofs {

std::optional<int64_t> Term::known() const {
  int64_t number = 0;
  return value.is_numeral() && value.is_numeral_i64(number) ? std::optional(number) : std::nullopt;
}

Term operator+(const Term &x, const Term &y) { return x.owner->step(x.value + y.value); }
Term operator-(const Term &x, const Term &y) { return x.owner->step(x.value - y.value); }
Term operator*(const Term &x, const Term &y) { return x.owner->multiply(x, y); }
Term operator+(const Term &x, int64_t y) { return x + x.owner->literal(y); }
Term operator-(const Term &x, int64_t y) { return x - x.owner->literal(y); }
Term operator*(const Term &x, int64_t y) { return x * x.owner->literal(y); }

Term Arithmetic::step(const z3::expr &value) {
  Term result = term(value);
  if (limit)
    prover.claim(holds(*limit, result), "no step wraps");
  return result;
}

Term Arithmetic::any(const char *name, Interval range) {
  if (range.lo == range.hi)
    return literal(range.lo);
  Term x{this, prover.fresh(name)};
  prover.assume(holds(range, x));
  return x;
}

z3::expr Arithmetic::holds(Interval range, const Term &x) {
  return inside(x.value, prover.number(range.lo), prover.number(range.hi));
}

z3::expr Arithmetic::powerOfTwo(const Term &amount) {
  prover.claim(holds({0, 63}, amount), "a shift is defined");
  return prover.context().int_val(uint64_t{1} << (amount.known().value() & 63));
}

Term Arithmetic::bitAnd(const Term &x, const Term &mask) {
  auto bits = uint64_t(mask.known().value());
  assert((bits & (bits + 1)) == 0);
  return term(z3::mod(x.value, mask.value + 1));
}

Term Arithmetic::shiftLeft(const Term &x, const Term &amount) {
  return step(x.value * powerOfTwo(amount));
}

Term Arithmetic::shiftRight(const Term &x, const Term &amount) {
  return term(x.value / powerOfTwo(amount));
}

Division Arithmetic::divide(const Term &n, const Term &d) {
  prover.claim(n.value >= 0 && d.value >= 1, "a division is defined");
  if (lemmas && !d.known())
    return lemmas->divide(n.value, d.value);
  return {n.value, d.value, n.value / d.value, z3::mod(n.value, d.value)};
}

Term Arithmetic::quotient(const Term &n, const Term &d) { return term(divide(n, d).quotient); }
Term Arithmetic::remainder(const Term &n, const Term &d) { return term(divide(n, d).remainder); }

Term Arithmetic::isqrt(const Term &x) {
  prover.claim(x.value >= 0, "a root is defined");
  z3::expr root = prover.fresh("root");
  prover.assume(root >= 0);
  prover.assume(
      z3::implies(x.value >= 0, inside(x.value, times(root, root), times(root + 1, root + 1) - 1)));
  return {this, root};
}

Term Arithmetic::roundingShift(const Term &n, const Term &shift, ops::Round round) {
  return ops::roundingShift(*this, n, shift, round);
}

Term Arithmetic::select(const Bool &test, const Term &x, const Term &y) {
  return term(z3::ite(test, x.value, y.value));
}

Term Arithmetic::lookup(const ops::Constants &list, const Term &index) {
  prover.claim(holds({0, list.size() - 1}, index), "a lookup is inside its list");
  if (!list.resource().empty()) {
    z3::sort integer = prover.context().int_sort();
    Term entry =
        term(z3::function(std::string(list.resource()).c_str(), integer, integer)(index.value));
    prover.assume(holds(ops::kAnyInteger, entry));
    return entry;
  }
  z3::expr entry = prover.number(list[0]);
  for (int64_t at = 1; at < list.size(); ++at)
    entry = z3::ite(index.value == prover.number(at), prover.number(list[at]), entry);
  return term(entry);
}

Term Arithmetic::within(const Term &x, Interval range) {
  prover.claim(holds(range, x), "a promised range holds");
  return x;
}

ops::Constants anyEntries(std::string_view name, int64_t count) {
  static constexpr char kUnread[256] = {};
  assert(count <= int64_t(sizeof kUnread));
  return {kUnread, count, 1, name};
}

z3::expr isRounded(const z3::expr &y, z3::expr n, const z3::expr &d, ops::Round round) {
  using ops::Round;
  if (round == Round::Double) {
    z3::expr moved = z3::ite(n >= 0, n + (1 << 30), n - (1 << 30));
    n = z3::ite(d > n.ctx().int_val(int64_t{1} << 31), moved, n);
  }
  z3::expr rest = n - y * d;
  z3::expr down = inside(rest, n.ctx().int_val(0), d - 1),
           up = inside(-rest, n.ctx().int_val(0), d - 1);
  z3::expr nearer = inside(2 * rest, 1 - d, d - 1);
  z3::expr tieUp = 2 * rest == -d, tieDown = 2 * rest == d;
  switch (round) {
  case Round::Floor:
    return down;
  case Round::Trunc:
    return z3::ite(n >= 0, down, up);
  case Round::HalfEven:
    return nearer || ((tieUp || tieDown) && z3::mod(y, 2) == 0);
  case Round::HalfAway:
    return nearer || z3::ite(n >= 0, tieUp, tieDown);
  default:
    return nearer || tieUp;
  }
}

} // namespace waiops::proofs
