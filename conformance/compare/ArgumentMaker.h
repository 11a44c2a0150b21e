// Seeded arguments for a sequence of decodes, inside a graph's declared ranges. Internal.
#pragma once

#include "dialect/graph/Graph.h"
#include "host/run/Model.h"

#include <functional>

namespace waiops::compare {

enum class Values { Uniform, Small, Extreme };

inline constexpr std::string_view kValueNames[] = {"uniform", "small", "extreme"};

/// The arguments of a sequence. Any frame can be asked for again, and is then the same.
struct Arguments {
  size_t count = 0;
  std::function<Result<host::Frame>(size_t)> frame;
  /// Where a frame comes from, such as "uniform"; may be empty.
  std::function<std::string(size_t)> origin = [](size_t) { return ""; };
  /// May add to the refusal of a frame.
  std::function<Failure(size_t, const host::Frame &, Failure)> explain =
      [](size_t, const host::Frame &, Failure failure) { return failure; };
};

struct ArgumentOptions {
  uint64_t seed = 0;
  size_t iterations = 1;
  std::vector<Values> values;       ///< Taken in turn.
  std::vector<std::string> sizes;   ///< "[NAME=]HxW"
  std::vector<std::string> scalars; ///< "[NAME=]V", for those that are not to be drawn.
};

/// The graph must outlive the result. A frame depends only on the options and on its number.
Result<Arguments> makeArguments(const Graph &graph, const host::Interface &interface,
                                const ArgumentOptions &options);

} // namespace waiops::compare
