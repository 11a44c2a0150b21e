#include "conformance/Suite.h"
#include "conformance/Tally.h"
#include "conformance/Workers.h"
#include "host/compiler/Compiler.h"
#include "host/compiler/KernelFiles.h"
#include "host/files/Json.h"
#include "host/files/Overwrites.h"
#include "host/files/Paths.h"
#include "host/files/Text.h"
#include "host/run/Benchmark.h"
#include "host/terminal/Activity.h"
#include "lowering/Compile.h"
#include "runtime/core/Bundle.h"
#include "runtime/core/File.h"
#include "tools/Commands.h"

#include <unistd.h>

namespace waiops::tools {
namespace {

using namespace conformance;

Failure usage(std::string message) { return {Code::Usage, std::move(message)}; }

class Translator {
public:
  Translator(const Options &options, GraphOptions graphOptions)
      : options(options), graphOptions(std::move(graphOptions)),
        input(options.paths[0] == "-" ? "/dev/stdin" : options.paths[0]),
        toStandardOutput(options.output.empty() || options.output == "-") {}

  Status run() {
    bool compiles = options.translation != Translation::ImportGraph &&
                    options.translation != Translation::ExportGraph;
    bool isVectors = isFolder(input) || extensionOf(input) == ".jsonl";
    if (isVectors && (!compiles || options.translation == Translation::Upgrade))
      return usage("vectors go only with --emit-bundle and --emit-spirv");
    if (!isVectors && options.paths.size() > 1)
      return usage("give one graph; only vectors may be several files");
    if (!isVectors && !options.modes.empty())
      return usage("--modes is for vectors; a graph takes one --mode");
    if (options.translation == Translation::EmitSpirv && toStandardOutput)
      return usage("--emit-spirv writes a file for each kernel; give their folder with -o");
    // A bundle that is upgraded in place, or a graph that is spelled again, loses nothing.
    std::vector<std::string> kept = options.filesRead();
    if (std::string extension = extensionOf(input);
        options.translation == Translation::Upgrade ||
        (options.translation == Translation::ExportGraph &&
         (extension == ".json" || extension == ".wai")))
      std::erase(kept, input);
    WAIOPS_TRY(checkOverwrites({options.output}, kept));
    if (isVectors)
      return compileVectors();
    if (options.translation == Translation::Upgrade)
      return upgrade();
    return compiles ? emit() : convert();
  }

private:
  Status write(std::string_view bytes, bool isText) const {
    if (!toStandardOutput)
      return writeFile(options.output, bytes);
    if (!isText && isatty(STDOUT_FILENO))
      return usage("the result is not text; give a file with -o");
    return print(bytes);
  }

  Status convert() const {
    WAIOPS_ASSIGN(Graph graph, loadAnyGraph(input, graphOptions.mode));
    if (options.translation == Translation::ImportGraph)
      return write(graph.toMlir(), true);
    if (options.spelling.empty() ? extensionOf(options.output) == ".wai"
                                 : options.spelling == "packed")
      return write(graph.toPacked().bytes, false);
    return write(toStandardOutput ? printableJson(graph.toJson()) : graph.toJson(), true);
  }

  /// --target's, or else `targets`.
  Result<std::vector<Target>> chooseTargets(std::vector<Target> targets = {}) const {
    if (!options.targets.empty())
      targets.clear();
    for (const std::string &name : options.targets) {
      WAIOPS_ASSIGN(targets.emplace_back(), resolveTarget(name));
    }
    if (targets.empty())
      return usage("give --target, such as vulkan-matrix; `waiops devices` names each device's");
    if (!options.noBase && !options.targets.empty() &&
        options.translation != Translation::EmitSpirv)
      targets.push_back(namedTargets().front());
    return bestFirst(targets);
  }

  Result<std::vector<uint8_t>> bundleOf(const Graph &graph, std::vector<Target> targets) const {
    Activity compiling("compiling");
    Tuning tuning{options.candidates};
    if (!options.sizes.empty()) {
      WAIOPS_ASSIGN(Sides sides, parseSides(options.sizes.back()));
      tuning = {options.candidates, sides.height, sides.width};
    }
    WAIOPS_ASSIGN(Compilation compilation,
                  compile(graph, {.targets = std::move(targets),
                                  .mode = graphOptions.mode,
                                  .optimise = options.optimise(),
                                  .knownAnswer = options.translation != Translation::EmitSpirv,
                                  .tileTable = graphOptions.tileTable,
                                  .tuning = tuning,
                                  .threads = graphOptions.threads}));
    return std::move(compilation.bundle);
  }

  Status emit() const {
    WAIOPS_ASSIGN(std::vector<Target> targets, chooseTargets());
    // The cache, which `run` shares, holds a graph file's bundle for one target.
    if (std::string extension = extensionOf(input); !graphOptions.cacheFolder.empty() &&
                                                    targets.size() == 1 &&
                                                    (extension == ".wai" || extension == ".json")) {
      WAIOPS_ASSIGN(std::vector<uint8_t> file, Compiler().read(input));
      WAIOPS_ASSIGN(std::vector<uint8_t> bundle,
                    Compiler().compile(asText(file), targets[0], graphOptions));
      return write(asText(bundle), false);
    }
    WAIOPS_ASSIGN(Graph graph, loadAnyGraph(input, graphOptions.mode));
    WAIOPS_ASSIGN(std::vector<uint8_t> bundle, bundleOf(graph, targets));
    if (options.translation == Translation::EmitBundle)
      return write(asText(bundle), false);
    KernelFiles kernels(options.output);
    WAIOPS_TRY(kernels.add(bundle));
    return kernels.commit();
  }

  Status upgrade() const {
    WAIOPS_ASSIGN(std::vector<uint8_t> bytes, readFile(input));
    Result<fb::BundleT> old = openBundle(bytes);
    if (!old)
      return inFile(input, old.failure());
    std::vector<Target> recorded;
    for (const auto &variant : old->variants) {
      WAIOPS_ASSIGN(recorded.emplace_back(), targetFromJson(variant->target));
    }
    WAIOPS_ASSIGN(std::vector<Target> targets, chooseTargets(recorded));
    WAIOPS_ASSIGN(Graph graph, Graph::load(asText(old->source), profileOf(graphOptions.mode)));
    WAIOPS_ASSIGN(std::vector<uint8_t> bundle, bundleOf(graph, targets));
    return write(asText(bundle), false);
  }

  /// A vector that already fails is reported and still written, so that the suite fails on it too.
  Status compileVectors() const {
    PrepareOptions wanted{.tileTable = graphOptions.tileTable,
                          .checkBounds = options.checkBounds,
                          .optimise = options.optimise()};
    WAIOPS_ASSIGN(wanted.targets, chooseTargets());
    WAIOPS_ASSIGN(wanted.modes, options.chosenModes());
    if (options.modes.empty() && !options.mode.empty())
      wanted.modes = {graphOptions.mode};
    WAIOPS_ASSIGN(std::vector<VectorLine> lines, readVectorLines(options.paths));
    WAIOPS_TRY(checkOverwrites({options.output}, filesOf(lines)));
    WAIOPS_ASSIGN(Cases cases, prepareCases(lines, wanted));

    bool toSuite = options.translation == Translation::EmitBundle;
    SuiteWriter suite(wanted.targets, wanted.modes);
    KernelFiles kernels(options.output);
    auto add = [&](size_t index, const Result<Case> &prepared) -> Status {
      if (!prepared)
        return prepared.failure();
      warnOf(*prepared, wanted.targets);
      if (toSuite)
        return suite.add(lines[index].text, *prepared);
      for (const Build &build : prepared->builds)
        WAIOPS_TRY(build.bundle ? kernels.add(*build.bundle) : build.bundle.failure());
      return ok();
    };
    Status status = ok();
    inOrder(lines.size(), options.chosenThreads(), cases.make,
            [&](size_t index, auto prepared) { status = status ? add(index, prepared) : status; });
    if (!status)
      return status;
    if (!toSuite)
      return kernels.commit();
    WAIOPS_ASSIGN(std::vector<uint8_t> bytes, suite.finish());
    return write(asText(bytes), false);
  }

  static void warnOf(const Case &prepared, const std::vector<Target> &targets) {
    for (const Problem &problem : prepared.problems)
      note("warning: " + reportOf(prepared.vector.id, problem));
    for (const Build &build : prepared.builds)
      if (!build.bundle)
        note(joinText("warning: ", prepared.vector.id, " does not compile for ",
                      targets[build.target].name, " in mode ", nameOf(build.mode), ": ",
                      build.bundle.failure().describe()));
  }

  /// The runtime takes the first variant that it can run, so a target must precede every lesser
  /// one.
  static std::vector<Target> bestFirst(const std::vector<Target> &targets) {
    std::vector<Target> ordered;
    for (const Target &target : targets)
      if (std::ranges::count(ordered, target) == 0)
        ordered.insert(
            std::ranges::find_if(
                ordered, [&](const Target &lesser) { return missingFrom(target, lesser).empty(); }),
            target);
    return ordered;
  }

  const Options &options;
  GraphOptions graphOptions;
  std::string input;
  bool toStandardOutput;
};

Result<Exit> translate(const Options &options) {
  WAIOPS_ASSIGN(GraphOptions graphOptions, options.graphOptions());
  return report(Translator(options, std::move(graphOptions)).run());
}

void addCompileFlags(Flags &flags) {
  addModels(flags).single();
  flags.value("-o,--output", flags.options.output, "BUNDLE", "Where to write it").required();
  addTargets(flags);
  addMode(flags);
  addTiles(flags);
  addCache(flags);
}

void addTranslateFlags(Flags &flags) {
  Options &options = flags.options;
  options.noCache = true;
  flags
      .value("INPUT", options.paths, "",
             "A graph (.json, .wai), MLIR (.mlir) or a bundle; '-' is standard input. Or vectors: "
             ".jsonl files and folders")
      .required();
  flags.actions(
      {{"--import-graph", "Print the graph as MLIR, with its bounds", Translation::ImportGraph},
       {"--export-graph", "Write a graph file", Translation::ExportGraph},
       {"--emit-spirv", "Write each kernel as a .spv file, in the folder -o",
        Translation::EmitSpirv},
       {"--emit-bundle", "Write a bundle, or for vectors a suite, for waiops-run",
        Translation::EmitBundle},
       {"--upgrade", "Compile a bundle's graph again, by default for the same targets",
        Translation::Upgrade}});
  flags.value("-o,--output", options.output, "FILE", "Where to write; by default standard output");
  flags
      .value("--spelling", options.spelling, "text|packed",
             "For --export-graph; by default packed for a .wai file, and else text")
      .oneOf({"text", "packed"});
  addTargets(flags);
  addMode(flags);
  addPasses(flags);
  flags.value("--modes", options.modes, "LIST",
              "For vectors: the modes to compile; by default all");
  Flag size =
      flags.value("--size", options.sizes, "HxW", "For --candidates: the inputs' sides").oneEach();
  size.needs(addCandidates(flags, "Build N variants for `waiops-run tune`, each with other tiles")
                 .needs(size));
  addTiles(flags);
  addThreads(flags);
  addCheckBounds(flags);
}

} // namespace

Command compileCommand() {
  return {"compile", "Compile a graph to a bundle", addCompileFlags, translate};
}

Command translateCommand() {
  return {"waiops-translate", "Converts graphs to MLIR and back, and compiles them ahead of time.",
          addTranslateFlags, translate};
}

} // namespace waiops::tools
