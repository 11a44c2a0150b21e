#include "test/fuzz/GraphTrial.h"

#include "dialect/check/Walk.h"
#include "dialect/graph/Graph.h"
#include "dialect/graph/MlirText.h"
#include "dialect/graph/Outline.h"
#include "dialect/interpreter/Interpreter.h"
#include "host/files/Quantisation.h"
#include "runtime/core/Text.h"
#include "test/fuzz/Arguments.h"
#include "test/fuzz/Harness.h"

namespace waiops::fuzz {
namespace {

void checkRefusal(const Failure &failure) {
  checkFailure(failure);
  expect(isRefusal(failure.code) && !failure.site.empty(),
         "this is a refusal, with a site: " + failure.describe());
}

std::string verdictOf(const auto &result) {
  return result ? "" : joinText(int(result.failure().code), " ", result.failure().site);
}

/// Twice, if a state carries over.
void interpret(const Graph &graph, const Walk &walk, const Arguments &arguments) {
  Interpreter interpreter(graph, {.checkBounds = true});
  for (size_t frame = 0; frame == 0 || (frame == 1 && !interpreter.state().empty()); ++frame) {
    std::vector<std::optional<Shape>> states;
    for (const Tensor &state : interpreter.state())
      states.emplace_back(state.shape);
    Result<std::vector<Shape>> shapes = walk.shapes({arguments.shapes, arguments.scalars, states});
    if (!shapes)
      return checkRefusal(shapes.failure());
    if (!areSmall(*shapes))
      return;
    valueOf(interpreter.decode(arguments.tensors(walk.signature()), arguments.scalars));
  }
}

} // namespace

void screenMlir(std::string_view text) {
  if (Status status = checkMlirText(text); !status)
    checkRefusal(status.failure());
}

void tryGraph(std::string_view file) {
  Result<Graph> graph = Graph::load(file);
  auto outline = Outline::read(file, Profile::Acc64);
  expect(verdictOf(outline) == verdictOf(graph), "an outline is refused as its graph is");
  if (!graph)
    return checkRefusal(graph.failure());

  // Through the other spelling, at the profile that it claims to meet.
  std::string text = graph->toJson();
  Graph again = valueOf(
      Graph::load(file.starts_with('{') ? graph->toPacked().bytes : text, graph->profile()));
  expect(again.toJson() == text, "a graph reads back the same");
  expect(static_cast<bool>(checkMlirText(graph->toMlir())), "its own MLIR passes the screening");

  expect(signatureOf(*graph).inputs.size() == graph->inputs().size(), "a signature has each input");
  Walk walk(graph->listing());
  accepted(host::quantisationOf(walk.signature().meta, walk.signature().inputs[0]->name));
  for (auto [height, width] : {std::pair{1, 1}, {4, 6}}) {
    Arguments arguments(walk.signature(), height, width);
    DecodeArguments first{arguments.shapes, arguments.scalars};
    expect(verdictOf((*outline)->admits(first)) == verdictOf(walk.shapes(first)),
           "an outline admits what its graph does");
    interpret(*graph, walk, arguments);
  }
}

} // namespace waiops::fuzz
