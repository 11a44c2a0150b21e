// From a sequence on which a runner is wrong, to the operator at fault and a small vector.
// Internal.
#pragma once

#include "conformance/Vector.h"
#include "conformance/compare/Runner.h"

#include <functional>

namespace waiops::compare {

struct Reduction {
  /// The operator whose result is the first to differ, by its number in the graph that was given;
  /// -1 where an input is already wrong on its way through the device.
  int64_t culprit = -1;
  std::string tensor; ///< That result, or that input.
  /// The other operators that the vector has to keep.
  std::vector<int64_t> accomplices;
  bool needsFusion = false; ///< Whether the fault vanishes when every tensor is an output.
  conformance::Vector vector;
  int64_t compilations = 0;
  bool finished = true;   ///< Whether the attempts sufficed.
  bool confirmed = false; ///< Whether the vector fails when it is run as `waiops conform` runs it.
};

struct ReductionOptions {
  int64_t attempts = 0; ///< The most graphs to compile once the culprit is known.
  std::function<void(const std::string &)> trace;
};

/// Holds `runner` to the interpreter, on the arguments of `decodes`. Nothing if they agree.
std::optional<Reduction> reduce(const Runner &runner, std::shared_ptr<const Graph> graph,
                                std::vector<conformance::Decode> decodes,
                                const ReductionOptions &options);

/// "op:7 (conv 'y')".
std::string describeOperatorOf(const Graph &graph, int64_t number);

} // namespace waiops::compare
