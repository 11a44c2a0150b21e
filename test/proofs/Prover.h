// Collects assumptions and claims, and asks Z3 whether the claims follow. Internal.
#pragma once

#include <z3++.h>

#include <string>
#include <vector>

namespace waiops::proofs {

inline const std::string kProved = "proved";

/// The verdict on a claim that has a counterexample starts with this.
inline std::string refuted(const std::string &claim) { return "refuted: " + claim; }

enum class Theory { Integers, BitVectors };

class Prover {
public:
  explicit Prover(Theory theory = Theory::Integers) : theory(theory) {}

  z3::context &context() { return z3Context; }
  z3::expr number(int64_t value) { return z3Context.int_val(value); }
  z3::expr fresh(const char *name, const z3::sort &sort);
  z3::expr fresh(const char *name) { return fresh(name, z3Context.int_sort()); }

  void assume(const z3::expr &fact) { facts.push_back(fact); }
  void claim(const z3::expr &statement, std::string name);

  /// kProved, or what is wrong with the first claim that is not. Assumptions that contradict each
  /// other prove nothing. The solver's budget is counted in steps, so load does not change this.
  std::string verdict();

private:
  struct Claim {
    z3::expr statement;
    std::string name;
  };

  Theory theory;
  z3::context z3Context;
  z3::expr_vector facts{z3Context};
  std::vector<Claim> claims;
  int variables = 0;
};

/// `value` as a bit-vector of the width of `x`.
inline z3::expr numberLike(const z3::expr &x, int64_t value) {
  return {x.ctx(), Z3_mk_int64(x.ctx(), value, x.get_sort())};
}

inline z3::expr inside(const z3::expr &x, const z3::expr &lo, const z3::expr &hi) {
  return lo <= x && x <= hi;
}

} // namespace waiops::proofs
