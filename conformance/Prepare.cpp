#include "conformance/Prepare.h"

#include "conformance/Play.h"
#include "dialect/check/Refusal.h"
#include "host/compiler/InterpreterModel.h"
#include "host/files/Text.h"
#include "lowering/Compile.h"

#include <algorithm>

namespace waiops::conformance {
namespace {

class Preparer {
public:
  Preparer(Vector vector, const PrepareOptions &options)
      : result{std::move(vector)}, options(options) {}

  Case run() && {
    const Vector &vector = result.vector;
    std::shared_ptr<Graph> graph = load(Profile::Acc64, vector.refusal);
    if (!graph)
      return std::move(result);
    if (vector.profile && *vector.profile != graph->profile())
      mismatch("profile",
               joinText("got ", nameOf(graph->profile()), ", expected ", nameOf(*vector.profile)));
    if (vector.bounds)
      checkBounds(graph->outputs(), *vector.bounds);
    if (!options.targets.empty())
      interpret(graph);

    for (Mode mode : options.modes) {
      std::shared_ptr<Graph> loaded = graph;
      if (mode == Mode::Acc32)
        loaded =
            load(Profile::Acc32,
                 graph->profile() == Profile::Acc32 ? std::nullopt : std::optional(Code::Overflow));
      if (loaded)
        build(*loaded, mode);
    }
    return std::move(result);
  }

private:
  void mismatch(std::string where, std::string message) {
    result.problems.push_back({std::nullopt, std::move(where), std::move(message)});
  }

  /// Null unless the graph both loads and is expected to.
  std::shared_ptr<Graph> load(Profile profile, std::optional<Code> refusal) {
    Result<Graph> graph = Graph::load(result.vector.graph, profile);
    std::string where = joinText("load at ", nameOf(profile));
    if (!graph && !isRefusal(graph.failure().code))
      result.problems.push_back(problemOf(graph.failure(), where));
    else if (refusal != (graph ? std::nullopt : std::optional(graph.failure().code)))
      mismatch(where, joinText("expected ", refusal ? nameOf(*refusal) : "ok", ", got ",
                               graph ? "ok" : graph.failure().describe()));
    else if (graph)
      return std::make_shared<Graph>(std::move(*graph));
    return nullptr;
  }

  void checkBounds(const std::vector<TensorBounds> &outputs,
                   const std::vector<std::vector<Interval>> &expected) {
    if (outputs.size() != expected.size())
      return mismatch("bounds", joinText("got ", counted(outputs.size(), "output"), ", expected ",
                                         expected.size()));
    for (size_t index = 0; index < outputs.size(); ++index) {
      const std::vector<Interval> &channels = outputs[index].channels;
      std::string name = joinText("output ", index, " ", inQuotes(outputs[index].name));
      if (channels.size() != expected[index].size())
        return mismatch("bounds", joinText(name, ": got ", counted(channels.size(), "channel"),
                                           ", expected ", expected[index].size()));
      if (auto [got, wanted] = std::ranges::mismatch(channels, expected[index]);
          got != channels.end())
        return mismatch("bounds", joinText(name, ", channel ", got - channels.begin(), ": got ",
                                           describe(*got), ", expected ", describe(*wanted)));
    }
  }

  /// A device that then meets the expectation has met the interpreter too.
  void interpret(const std::shared_ptr<Graph> &graph) {
    Played played = play(*interpreterModel(graph, options.checkBounds), {}, result.vector.decodes);
    if (played.problem) {
      played.problem->where = "interpreter";
      result.problems.push_back(*played.problem);
    }
    result.vector.expectSites(played.sites);
  }

  void build(const Graph &graph, Mode mode) {
    if (options.targets.empty())
      result.builds.push_back({.mode = mode});
    for (size_t target = 0; target < options.targets.size(); ++target) {
      Build &build = result.builds.emplace_back(Build{target, mode});
      Result<Compilation> compiled = compile(graph, {.targets = {options.targets[target]},
                                                     .mode = mode,
                                                     .optimise = options.optimise,
                                                     .knownAnswer = false,
                                                     .tileTable = options.tileTable});
      if (!compiled) {
        build.bundle = compiled.failure();
        continue;
      }
      build.bundle = std::move(compiled->bundle);
      for (const OperatorReport &report : compiled->operators)
        if (report.kernel >= 0) {
          build.forms.push_back(report.form);
          build.limbOperators += report.limbs > 1;
        }
    }
  }

  Case result;
  const PrepareOptions &options;
};

} // namespace

Result<Cases> prepareCases(std::vector<VectorLine> lines, PrepareOptions options) {
  Cases cases;
  for (const VectorLine &line : lines) {
    WAIOPS_ASSIGN(Vector vector, line.parse());
    cases.ids.push_back(vector.id);
  }
  cases.make = [lines = std::move(lines),
                options = std::move(options)](size_t index) -> Result<Case> {
    WAIOPS_ASSIGN(Vector vector, lines[index].parse());
    return Preparer(std::move(vector), options).run();
  };
  return cases;
}

} // namespace waiops::conformance
