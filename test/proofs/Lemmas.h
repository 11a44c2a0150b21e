// Keeps proofs about products and quotients of open values in linear arithmetic. Internal.
//
// Z3 cannot decide such claims in general. So each product or quotient becomes a new variable, of
// which only a few facts about order are known. Whatever follows from those facts is true of the
// real operation, since RoundingProofs.cpp proves the facts themselves.
#pragma once

#include "test/proofs/Prover.h"

#include <set>

namespace waiops::proofs {

struct Product {
  z3::expr x, y, value;

  z3::expr facts() const;
  z3::expr atMost(const Product &other) const;
};

/// Of n >= 0 by d >= 1.
struct Division {
  z3::expr n, d, quotient, remainder;

  z3::expr facts() const;
  z3::expr atMost(const Division &other) const;
  z3::expr reaches(const z3::expr &factor) const;
};

class Lemmas {
public:
  /// Given `smallFactors`, a product is instead known exactly, while its second factor is from 0
  /// to that.
  Lemmas(Prover &prover, int smallFactors) : prover(prover), smallFactors(smallFactors) {}

  z3::expr multiply(const z3::expr &x, const z3::expr &y);
  Division divide(const z3::expr &n, const z3::expr &d);

private:
  Prover &prover;
  int smallFactors;
  std::vector<Product> products;
  std::vector<Division> divisions;
  std::set<int64_t> constantFactors; ///< What later quotients are compared with.
};

} // namespace waiops::proofs
