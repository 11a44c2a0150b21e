// What a model says of the tensors that files give it, and take from it. Internal.
#pragma once

#include "dialect/ops/Interval.h"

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
};

/// What reading and writing need to know of a model beyond one tensor.
struct FileContext {
  std::string_view meta; ///< The graph's, as JSON. It lasts as long as the model's interface.
  int64_t maxElements = int64_t{1} << 32;
  std::function<void(const std::string &)> warn = [](const std::string &) {};
};

} // namespace waiops::host
