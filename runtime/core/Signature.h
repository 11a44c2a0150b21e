// The refusals of a decode (SPEC §6 steps 1 to 4), from a graph's signature alone. Internal.
#pragma once

#include "runtime/core/Bundle_generated.h"
#include "runtime/core/Status.h"
#include "runtime/core/Tensor.h"

#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace waiops {

inline constexpr int64_t kMaxSideLength = int64_t{1} << 26;

struct DecodeArguments {
  std::span<const Shape> inputs; ///< What the caller passed: no state inputs.
  std::span<const int64_t> scalars;
  /// For each state input in order, the shape of its value. One that is empty or past the end has
  /// no value yet, and takes its first sides from its `like`.
  std::span<const std::optional<Shape>> states;
};

struct DecodeShapes {
  std::vector<Shape> inputs; ///< State inputs counted.
  std::vector<Shape> outputs;
  std::vector<Shape> nextStates;

  /// The outputs, and then the next states.
  const Shape &result(size_t port) const {
    return port < outputs.size() ? outputs[port] : nextStates[port - outputs.size()];
  }
  bool operator==(const DecodeShapes &) const = default;
};

/// Steps 1 and 2. Gives the shape of every input, state inputs counted. It reads only the
/// signature's `inputs`, `scalars` and `max_elems`.
Result<std::vector<Shape>> checkArguments(const fb::SignatureT &signature,
                                          const DecodeArguments &arguments);

/// Step 3. `inputs` counts state inputs.
Result<DecodeShapes> walkShapes(const fb::SignatureT &signature, std::vector<Shape> inputs,
                                std::span<const int64_t> scalars);

/// Steps 1 to 3.
Result<DecodeShapes> evaluateSignature(const fb::SignatureT &signature,
                                       const DecodeArguments &arguments);

/// Step 1 for one input. Here and below, `number` counts state inputs.
Status checkInputShape(const fb::SignatureT &signature, size_t number, const Shape &shape);

/// Step 4 for one input.
Status checkInputRange(const fb::SignatureT &signature, size_t number, const Tensor &tensor);

/// Step 4's refusal, for those who find the element themselves.
Failure elementOutOfRange(const fb::SignatureT &signature, size_t number, const Shape &shape,
                          int64_t position, std::string_view value);

/// A state's shape before the first decode, given the checked shape of its `like`.
Shape firstStateShape(const fb::InputT &state, const Shape &like);

/// The numbers of the inputs that the caller passes, and of the state inputs.
std::vector<size_t> passedInputNumbers(const fb::SignatureT &signature);
std::vector<size_t> stateInputNumbers(const fb::SignatureT &signature);

} // namespace waiops
