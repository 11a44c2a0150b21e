// Lowers a graph, and reads the body of its one computing kernel as bit-vectors. Internal.
#pragma once

#include "lowering/plan/Storage.h"
#include "test/proofs/Lemmas.h"

#include <map>
#include <memory>
#include <optional>

namespace waiops::proofs {

/// What a kernel's body is given for one column.
struct ColumnInputs {
  int64_t column = 0;
  /// The 64-bit element of each tensor, by name, at the kernel's own position and channel.
  std::map<std::string, z3::expr> elements;
  /// A tiled kernel's 32-bit sums, lowest power first.
  std::vector<z3::expr> sums;
  /// The one division that the body may carry out, in 64 bits. Taking its results from here spares
  /// the solver a divider circuit.
  std::optional<Division> division;
};

class LoweredKernel {
public:
  /// Throws if the graph does not load, or does not become exactly one computing kernel.
  LoweredKernel(const std::string &graph, const std::string &target, const std::string &mode);
  ~LoweredKernel();

  /// The 64-bit value that the body writes. Claims that every shift is defined.
  z3::expr result(Prover &prover, const ColumnInputs &inputs) const;

  /// How many of the body's operations have that name, such as "arith.mulsi_extended".
  int count(std::string_view operation) const;
  bool hasInt64() const;
  /// Of a tiled kernel.
  lowering::Storage activationLimbs() const;
  int64_t weightLimbs() const;

  /// Plants a fault: turns the body's operations of one name into those of another.
  void replace(std::string_view operation, std::string_view replacement);

private:
  struct State;
  std::unique_ptr<State> state;
};

} // namespace waiops::proofs
