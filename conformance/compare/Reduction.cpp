#include "conformance/compare/Reduction.h"

#include "conformance/Prepare.h"
#include "conformance/Runner.h"
#include "conformance/compare/Recording.h"
#include "conformance/compare/Shrink.h"
#include "conformance/compare/Subgraph.h"
#include "conformance/compare/Trace.h"

namespace waiops::compare {
namespace {

/// Tracing holds every tensor at once and interprets the graph many times, so a picture is first
/// cropped until they have about this many elements.
constexpr int64_t kTracedElements = int64_t{1} << 21;

bool failsConformance(const Runner &runner, const conformance::Vector &vector) {
  Result<conformance::Cases> cases =
      conformance::prepareCases({{.text = vector.toLine()}}, {.targets = {runner.device.target},
                                                              .modes = {runner.mode},
                                                              .tileTable = runner.tileTable,
                                                              .optimise = runner.optimise});
  if (!cases)
    return false;
  conformance::Outcome outcome =
      conformance::runCase(*cases, 0, ModelLoader{runner.device, nullptr}, runner.memoryCap);
  return std::ranges::any_of(outcome.problems, [](const auto &problem) { return !problem.error; });
}

} // namespace

std::optional<Reduction> reduce(const Runner &runner, std::shared_ptr<const Graph> graph,
                                std::vector<Decode> decodes, const ReductionOptions &options) {
  // Without a stand-in, no decode goes to another device unnoticed.
  Runner alone = runner;
  alone.device.standIn = nullptr;
  Judge judge(alone);
  std::optional<Specimen> found = reproduce(judge, {graph, nullptr, std::move(decodes)});
  if (!found)
    return std::nullopt;
  Specimen &specimen = *found;
  auto step = [&](std::string_view done) {
    options.trace(joinText(done, ": ", inQuotes(specimen.wrong), " differs, with ",
                           counted(specimen.listing().nodes.size(), "operator"), " and ",
                           counted(specimen.decodes.size(), "decode"), ", after ",
                           counted(judge.compilations, "compilation")));
  };
  step("reproduced");

  Reduction reduction;
  shrinkSides(judge, specimen, kTracedElements);
  reduction.needsFusion = !findFirstWrong(judge, specimen);
  step("traced");
  judge.mostCompilations = judge.compilations + options.attempts;
  isolate(judge, specimen);
  step("isolated");
  shrink(judge, specimen);
  step("shrunk");

  const Listing &original = graph->listing();
  auto numberOf = [&](const std::string &tensor) {
    return producerOf(original, tensorNamed(original, tensor));
  };
  reduction.tensor = specimen.wrong;
  reduction.culprit = numberOf(specimen.wrong);
  for (const Node &node : specimen.listing().nodes)
    if (int64_t number = numberOf(node.out[0]); number != reduction.culprit)
      reduction.accomplices.push_back(number);
  std::string id = reduction.culprit < 0 ? "reduced-input"
                                         : joinText("reduced-op", reduction.culprit, "-",
                                                    nameOf(original.nodes[reduction.culprit].op));
  reduction.vector = vectorOf(id, *specimen.graph);
  reduction.vector.decodes = specimen.decodes;
  reduction.compilations = judge.compilations;
  reduction.finished = judge.compilations < judge.mostCompilations;
  reduction.confirmed = failsConformance(alone, reduction.vector);
  return reduction;
}

std::string describeOperatorOf(const Graph &graph, int64_t number) {
  const Node &node = graph.listing().nodes[number];
  return joinText("op:", number, " (", nameOf(node.op), " ", inQuotes(node.out[0]), ")");
}

} // namespace waiops::compare
