#include "test/proofs/Prover.h"

namespace waiops::proofs {
namespace {

constexpr unsigned kSolverSteps = 20'000'000;

z3::solver bitBlaster(z3::context &context) {
  z3::params options(context);
  options.set("mul2concat", true); // a product by a power of two is only wiring
  options.set("flat", false);      // keeps sums in the order in which both sides form them
  z3::tactic steps = z3::with(z3::tactic(context, "simplify"), options);
  for (const char *step : {"bit-blast", "sat"})
    steps = steps & z3::tactic(context, step);
  return steps.mk_solver();
}

} // namespace

z3::expr Prover::fresh(const char *name, const z3::sort &sort) {
  return z3Context.constant((name + std::to_string(variables++)).c_str(), sort);
}

void Prover::claim(const z3::expr &statement, std::string name) {
  claims.push_back({statement, std::move(name)});
}

std::string Prover::verdict() {
  if (claims.empty())
    return "nothing is claimed";
  z3::solver solver = theory == Theory::Integers ? z3::solver(z3Context, z3::solver::simple())
                                                 : bitBlaster(z3Context);
  solver.set("rlimit", kSolverSteps);

  solver.add(facts);
  if (solver.check() != z3::sat)
    return "no example meets the assumptions";
  for (const auto &[statement, name] : claims) {
    if (statement.simplify().is_true())
      continue;
    solver.push();
    solver.add(!statement);
    z3::check_result result = solver.check();
    if (result == z3::sat)
      return refuted(name) + "\n" + Z3_model_to_string(z3Context, solver.get_model());
    if (result == z3::unknown)
      return "undecided: " + name;
    solver.pop();
    if (theory == Theory::Integers) // a lemma helps there, but only adds to a circuit
      solver.add(statement);
  }
  return kProved;
}

} // namespace waiops::proofs
