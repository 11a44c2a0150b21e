#include "test/proofs/Lemmas.h"

namespace waiops::proofs {
namespace {

z3::expr magnitude(const z3::expr &x) { return z3::ite(x < 0, -x, x); }

} // namespace

z3::expr Product::facts() const {
  return z3::implies(y != 0, magnitude(value) >= magnitude(x)) &&
         (value == 0) == (x == 0 || y == 0) &&
         (value > 0) == ((x > 0 && y > 0) || (x < 0 && y < 0));
}

z3::expr Product::atMost(const Product &other) const {
  return z3::implies(magnitude(x) <= magnitude(other.x) && magnitude(y) <= magnitude(other.y),
                     magnitude(value) <= magnitude(other.value));
}

z3::expr Division::facts() const {
  return quotient >= 0 && remainder >= 0 && remainder < d && reaches(n.ctx().int_val(1)) &&
         quotient + remainder <= n && z3::implies(quotient == 0, remainder == n);
}

z3::expr Division::atMost(const Division &other) const {
  return z3::implies(n <= other.n && d >= other.d,
                     quotient < other.quotient ||
                         (quotient == other.quotient && remainder <= other.remainder));
}

z3::expr Division::reaches(const z3::expr &factor) const {
  return z3::implies(quotient >= factor, n >= factor * d + remainder);
}

z3::expr Lemmas::multiply(const z3::expr &x, const z3::expr &y) {
  if (x.is_numeral() || y.is_numeral()) {
    if (int64_t factor = 0; y.is_numeral() && y.is_numeral_i64(factor))
      constantFactors.insert(factor);
    return x * y;
  }
  for (const Product &known : products)
    if (z3::eq(known.x, x) && z3::eq(known.y, y))
      return known.value;

  Product product{x, y, prover.fresh("product")};
  if (smallFactors > 0) {
    z3::expr cases = y < 0 || y > smallFactors;
    for (int factor = 0; factor <= smallFactors; ++factor)
      cases = cases || (y == factor && product.value == factor * x);
    prover.assume(cases);
  } else {
    prover.assume(product.facts());
    for (const Product &other : products)
      prover.assume(product.atMost(other) && other.atMost(product));
  }
  return products.emplace_back(product).value;
}

Division Lemmas::divide(const z3::expr &n, const z3::expr &d) {
  for (const Division &known : divisions)
    if (z3::eq(known.n, n) && z3::eq(known.d, d))
      return known;

  auto defined = [](const Division &division) { return division.n >= 0 && division.d >= 1; };
  Division division{n, d, prover.fresh("quotient"), prover.fresh("remainder")};
  z3::expr facts = division.facts();
  for (int64_t factor : constantFactors)
    facts = facts && division.reaches(prover.number(factor)) &&
            division.reaches(prover.number(factor) + 1);
  for (const Division &other : divisions)
    facts = facts && z3::implies(defined(other), division.atMost(other) && other.atMost(division));
  prover.assume(z3::implies(defined(division), facts));
  return divisions.emplace_back(division);
}

} // namespace waiops::proofs
