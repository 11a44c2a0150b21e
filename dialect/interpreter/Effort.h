// What a first decode would cost the interpreter, found without running it. Internal.
#pragma once

#include "runtime/core/Status.h"
#include "runtime/core/Tensor.h"

#include <span>

namespace waiops {

class Graph;

/// In floating point, as the counts can pass 64 bits.
struct Effort {
  double terms = 0;        ///< Products, or other elements that are read.
  double edgeElements = 0; ///< Of the inputs, the outputs and the state.
  double weights = 0;      ///< Of the graph's convolutions, whatever the decode.
};

/// Or the refusal that those shapes and scalars would get.
Result<Effort> effortOf(const Graph &graph, std::span<const Shape> inputs,
                        std::span<const int64_t> scalars);

} // namespace waiops
