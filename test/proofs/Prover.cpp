#include "test/proofs/Prover.h"

namespace waiops::proofs {
namespace {

constexpr unsigned kSolverSteps = 20'000'000;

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
  z3::solver solver(z3Context, z3::solver::simple());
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
    solver.add(statement);
  }
  return kProved;
}

} // namespace waiops::proofs
