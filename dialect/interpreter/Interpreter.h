// Runs a graph on the host, one element at a time: the meaning of SPEC §6. Internal; free of MLIR.
#pragma once

#include "runtime/core/Progress.h"
#include "runtime/core/Tensor.h"

#include <memory>
#include <optional>
#include <span>
#include <vector>

namespace waiops {

class Graph;

struct InterpreterOptions {
  /// Holds every value that is formed, working values too, to its interval. One that lies outside
  /// is a Code::Internal error.
  bool checkBounds = false;
  /// Caps the tensors that a decode holds at once, less its inputs, outputs and state.
  std::optional<uint64_t> memoryBytes;
  Progress progress; ///< Is told before each operator.
};

/// One sequence of decodes. The graph must outlive it.
class Interpreter {
public:
  explicit Interpreter(const Graph &graph, InterpreterOptions options = {});
  Interpreter(Interpreter &&) noexcept;
  Interpreter &operator=(Interpreter &&) noexcept;
  ~Interpreter();

  /// Takes one tensor for each input that is not a state input, and gives one for each output.
  /// Running out of memory is a Code::DeviceLimit error. Only success advances the state.
  Result<std::vector<Tensor>> decode(std::span<const Tensor> inputs,
                                     std::span<const int64_t> scalars = {});

  /// One tensor for each state input, in order; none before the first successful decode.
  const std::vector<Tensor> &state() const;
  /// Takes what `state` gives; no tensors start a new sequence. The next decode checks them as it
  /// checks any input.
  Status setState(std::vector<Tensor> state);

private:
  class Sequence;
  std::unique_ptr<Sequence> sequence;
};

} // namespace waiops
