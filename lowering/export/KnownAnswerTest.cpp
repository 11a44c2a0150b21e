#include "lowering/export/KnownAnswerTest.h"

#include "dialect/graph/Graph.h"
#include "dialect/interpreter/Effort.h"
#include "dialect/interpreter/Interpreter.h"
#include "runtime/core/Digest.h"
#include "runtime/core/KnownAnswer.h"
#include "runtime/core/Signature.h"

#include <algorithm>

namespace waiops::lowering {

std::unique_ptr<fb::KnownAnswerT> makeKnownAnswer(const Graph &graph,
                                                  const fb::SignatureT &signature) {
  // Odd sides first, as they meet the most edges; then those that strided graphs need. The last
  // stands for each input's declared sides.
  constexpr std::pair<uint32_t, uint32_t> kSides[] = {{3, 5},   {4, 8},   {16, 16},
                                                      {32, 32}, {64, 64}, {256, 256}};
  constexpr uint64_t kMostBytes = uint64_t(64) << 20;
  // A few bytes of a graph can ask for years of work, so only weights earn it more than seconds.
  constexpr double kMostTerms = 0x1p31, kMostTermsForWeight = 4096;

  for (auto [height, width] : kSides) {
    auto answer = std::make_unique<fb::KnownAnswerT>();
    answer->seed = 1;
    for (size_t number : passedInputNumbers(signature)) {
      const fb::InputT &input = *signature.inputs[number];
      answer->sides.push_back(input.max_height == 0 ? height : std::min(height, input.max_height));
      answer->sides.push_back(input.max_width == 0 ? width : std::min(width, input.max_width));
    }
    for (const auto &scalar : signature.scalars)
      answer->scalars.push_back(std::clamp<int64_t>(1, scalar->lo, scalar->hi));
    std::vector<Shape> shapes = knownAnswerShapes(signature, *answer);
    if (!evaluateSignature(signature, {shapes, answer->scalars, {}}))
      continue;
    Result<Effort> effort = effortOf(graph, shapes, answer->scalars);
    if (!effort || effort->edgeElements * sizeof(int64_t) > kMostBytes ||
        effort->terms > kMostTerms + kMostTermsForWeight * effort->weights)
      break;

    InterpreterOptions options;
    options.memoryBytes = kMostBytes;
    Result<std::vector<Tensor>> outputs =
        Interpreter(graph, options).decode(knownAnswerInputs(signature, *answer), answer->scalars);
    if (!outputs)
      break;
    answer->digest = digestOf(*outputs);
    return answer;
  }
  return nullptr;
}

} // namespace waiops::lowering
