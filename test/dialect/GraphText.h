// Small graphs for the dialect's unit tests, and matchers for what loading them gives.
#pragma once

#include "dialect/graph/Graph.h"
#include "runtime/core/Text.h"

#include <gmock/gmock.h>

namespace waiops {

inline constexpr std::string_view kByteInput =
    R"({"name": "x", "channels": 1, "lo": 0, "hi": 255})";

/// The output is `y`, or `x` when there are no operators. `more` is further members, each after a
/// comma.
inline std::string graphText(std::string_view ops, std::string_view inputs = kByteInput,
                             std::string_view more = "") {
  return joinText(R"({"format": "waiops/1", "inputs": [)", inputs, R"(], "ops": [)", ops,
                  R"(], "outputs": [)", ops.empty() ? R"("x")" : R"("y")", "]", more, "}");
}

/// An operator from `x` to `y`.
inline std::string opText(std::string_view op, std::string_view fields = "") {
  return joinText(R"({"op": ")", op, R"(", "in": ["x"], "out": ["y"])", fields.empty() ? "" : ", ",
                  fields, "}");
}

/// "ok", or the failure's description.
template <class T> std::string verdict(const Result<T> &result) {
  return result ? "ok" : result.failure().describe();
}

inline std::string verdictOn(std::string_view bytes) { return verdict(Graph::load(bytes)); }

using testing::HasSubstr;
using testing::StartsWith;

} // namespace waiops
