// Part of a graph as a graph of its own, with the arguments that reach it. Internal.
#pragma once

#include "conformance/compare/Specimen.h"

namespace waiops::compare {

struct Selection {
  /// Tensors, by number.
  std::set<int> outputs;
  /// Operators whose results are to be passed in rather than computed, by their first result.
  std::set<int> dropped;
  /// Keeps only the last decode, and passes its state in.
  bool lastDecodeAlone = false;
};

/// Leaves out whatever no output needs. A new input takes the interpreter's values, and the range
/// and the sides that its tensor was certified for.
Result<Draft> subgraphOf(const Specimen &whole, const Selection &selection);

int tensorNamed(const Listing &listing, const std::string &name);
/// The number of the operator that defines a tensor; -1 for an input.
int64_t producerOf(const Listing &listing, int tensor);

} // namespace waiops::compare
