// What a model says of the tensors that files give it, and take from it. Internal.
#pragma once

#include "dialect/ops/Interval.h"
#include "runtime/core/ElementCap.h"

#include <functional>
#include <string>
#include <string_view>

namespace waiops::host {

/// An input or an output of a model.
struct TensorSpec {
  std::string name;
  int64_t channels = 0;
  Interval bound;
  std::string site; ///< "input:K" for an input.

  /// n if the bound is 0..2^n−1, as that of samples with 8 to 16 bits is; otherwise 0.
  int sampleDepth() const {
    for (int depth = 8; depth <= 16; ++depth)
      if (bound == Interval{0, (int64_t{1} << depth) - 1})
        return depth;
    return 0;
  }
};

/// What reading and writing need to know of a model beyond one tensor.
struct FileContext {
  std::string_view meta; ///< The graph's, as JSON. It lasts as long as the model's interface.
  int64_t maxElements = kHighestMaxElems;
  std::function<void(const std::string &)> warn = [](const std::string &) {};
};

} // namespace waiops::host
