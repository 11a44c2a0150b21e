#include "test/fuzz/GraphTrial.h"

#include "dialect/check/Certify.h"
#include "dialect/check/Walk.h"
#include "dialect/graph/Graph.h"
#include "dialect/graph/MlirOutline.h"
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

/// What the screening adds for a text that is costly to parse.
Status planOutline(std::string_view mlir) {
  ListStorage lists;
  WAIOPS_ASSIGN(Listing outline, readMlirOutline(mlir, lists));
  return planGraph(outline);
}

} // namespace

void screenMlir(std::string_view text) {
  Status status = checkMlirText(text);
  if (status)
    status = planOutline(text);
  if (!status)
    checkRefusal(status.failure());
}

void tryGraph(std::string_view file) {
  Result<Graph> graph = Graph::load(file);
  auto outline = Outline::read(file);
  Status judged = outline ? (*outline)->judge(Profile::Acc64) : outline.failure();
  expect(verdictOf(judged) == verdictOf(graph), "an outline is refused as its graph is");
  if (!graph)
    return checkRefusal(graph.failure());

  // Through the other spelling, at the profile that it claims to meet.
  std::string text = graph->toJson();
  Graph again = valueOf(
      Graph::load(file.starts_with('{') ? graph->toPacked().bytes : text, graph->profile()));
  expect(again.toJson() == text, "a graph reads back the same");
  std::string mlir = graph->toMlir();
  expect(checkMlirText(mlir) && planOutline(mlir), "its own MLIR passes the screening");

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
