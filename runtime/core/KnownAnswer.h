// The inputs of a bundle's known-answer test. Internal, but the values are part of the format.
#pragma once

#include "runtime/core/Bundle_generated.h"
#include "runtime/core/Tensor.h"

#include <vector>

namespace waiops {

/// One for each input that is not a state input. `answer.sides` must have two entries for each.
std::vector<Shape> knownAnswerShapes(const fb::SignatureT &signature,
                                     const fb::KnownAnswerT &answer);

/// Tensors of those shapes, spread over each input's whole range.
std::vector<Tensor> knownAnswerInputs(const fb::SignatureT &signature,
                                      const fb::KnownAnswerT &answer);

} // namespace waiops
