// Finds sides and scalars that a graph admits, for inputs that nobody supplied. Internal.
#pragma once

#include "dialect/check/Walk.h"
#include "runtime/core/Tensor.h"

namespace waiops::compare {

/// What decides every shape of a sequence.
struct Geometry {
  std::vector<Shape> inputs; ///< Those that the caller passes.
  std::vector<int64_t> scalars;
};

/// What the user chose, with an entry for each passed input and each scalar.
struct GeometryWishes {
  std::vector<std::optional<ops::Pair>> sides;
  std::vector<std::optional<int64_t>> scalars;
  /// How many decodes in a row must be admitted, each with the state that the last one left.
  size_t decodes = 1;
};

/// Fills in what was left open, with small sides. Fails with the refusal that it could not get
/// past.
Result<Geometry> chooseGeometry(const Listing &listing, const Walk &walk,
                                const GeometryWishes &wishes);

} // namespace waiops::compare
