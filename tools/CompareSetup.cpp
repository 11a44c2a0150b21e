#include "tools/CompareSetup.h"

#include "conformance/compare/Recording.h"
#include "host/compiler/Compiler.h"
#include "host/compiler/InterpreterModel.h"
#include "host/files/Overwrites.h"
#include "host/files/Paths.h"
#include "host/run/FrameFiles.h"
#include "tools/Commands.h"

namespace waiops::tools {
namespace {

using namespace compare;

Failure usage(std::string message) { return {Code::Usage, std::move(message)}; }

bool isNpy(const std::string &argument) { return extensionOf(argument) == ".npy"; }

Result<std::vector<Values>> parseValues(const std::string &list) {
  std::vector<Values> kinds;
  for (const std::string &name : split(list.empty() ? "uniform,small,extreme" : list, ',')) {
    const auto *known = std::ranges::find(kValueNames, name);
    if (known == std::end(kValueNames))
      return usage("--values takes uniform, small and extreme, and not " + inQuotes(name));
    kinds.push_back(static_cast<Values>(known - kValueNames));
  }
  return kinds;
}

class Planner {
public:
  explicit Planner(const Options &options) : options(options), own(options.compare) {}

  Result<CompareSetup> run() && {
    againstFiles = std::ranges::any_of(own.reference, isNpy);
    WAIOPS_TRY(checkFlags());
    WAIOPS_TRY(addContender("test", options));
    if (hasReferenceRunner())
      WAIOPS_TRY(addContender("reference", referenceOptions()));
    if (options.checkBounds && std::ranges::none_of(setup.contenders, [](const Contender &each) {
          return each.runner.device.isInterpreter();
        }))
      return usage("--check-bounds is the interpreter's, and neither runner is the interpreter");
    WAIOPS_TRY(loadGraph());
    setup.interface = std::make_unique<Interface>(interpreterModel(setup.graph, false)->interface);
    if (againstFiles) {
      WAIOPS_ASSIGN(setup.expectedFiles,
                    readExpectedFiles(own.reference, *setup.interface, options.frames.files.hwc));
    }
    std::vector<std::string> read = options.filesRead();
    read.push_back(own.replay);
    for (const ExpectedFile &file : setup.expectedFiles)
      read.push_back(file.path);
    WAIOPS_TRY(checkOverwrites({own.record}, read));
    WAIOPS_TRY(chooseArguments());
    if (againstFiles && setup.arguments.count > 1)
      return usage(joinText("a file is the reference for one decode, and there are ",
                            setup.arguments.count));
    return std::move(setup);
  }

private:
  bool hasReferenceRunner() const {
    return !againstFiles && (own.reference.empty() || own.reference[0] != "none");
  }

  Status checkFlags() const {
    if (options.paths.empty() && own.replay.empty())
      return usage("give a MODEL, or a recording with --replay");
    if (own.reference.size() > 1 && !std::ranges::all_of(own.reference, isNpy))
      return usage("--reference is one device, or none, or a .npy file for each output");
    for (std::optional<double> bound : {own.absolute, own.relative}) {
      if (bound && !againstFiles)
        return usage("--abs and --rel go with --reference FILE.npy; runners must agree exactly");
      if (bound && !(*bound >= 0))
        return usage("--abs and --rel take a number that is not negative");
    }
    bool compiles = hasReferenceRunner() && referenceOptions().device.name != "interp";
    if (!compiles && !(own.referenceTarget.empty() && own.referencePasses.empty()))
      return usage("--reference-target and --reference-passes are for a reference that compiles; "
                   "give --reference cpu or vulkan");
    if (!hasReferenceRunner() && !own.referenceMode.empty())
      return usage("--reference-mode needs a reference runner");
    if (options.device.name == "interp" && !(options.device.target.empty() && options.optimise()))
      return usage("--target and --passes are for a device that compiles, and not the interpreter");
    return ok();
  }

  Options referenceOptions() const {
    return {.device = {.name = own.reference.empty() ? "interp" : own.reference[0],
                       .target = own.referenceTarget},
            .threads = options.threads,
            .mode = own.referenceMode,
            .passes = own.referencePasses};
  }

  Status addContender(std::string role, const Options &flags) {
    WAIOPS_ASSIGN(GraphOptions graphOptions, flags.graphOptions());
    // With no pipeline cache: the times and the bits are to be those of this driver, today.
    DeviceOptions wanted = flags.device;
    wanted.threads = flags.threads;
    Result<Device> device = Device::open(wanted, true);
    if (!device)
      return Failure{device.failure().code, "the " + role + " runner: " + device.failure().message};
    setup.contenders.push_back({std::move(role),
                                flags.device.target,
                                {*device, graphOptions.mode, flags.optimise(), flags.variant,
                                 graphOptions.tileTable, flags.memoryBytes, options.checkBounds}});
    return ok();
  }

  Status loadGraph() {
    if (!own.replay.empty()) {
      WAIOPS_ASSIGN(conformance::Vector vector, readRecording(own.replay));
      setup.replayed = std::make_shared<conformance::Vector>(std::move(vector));
    }
    Mode strictest = Mode::Default;
    for (const Contender &contender : setup.contenders)
      if (contender.runner.mode == Mode::Acc32)
        strictest = Mode::Acc32;
    WAIOPS_ASSIGN(Graph graph, options.paths.empty()
                                   ? Graph::load(setup.replayed->graph, profileOf(strictest))
                                   : loadAnyGraph(options.paths[0], strictest));
    setup.graph = std::make_shared<Graph>(std::move(graph));
    setup.holdsToRecording =
        setup.replayed && !againstFiles && !hasReferenceRunner() && isRecordedGraph(strictest);
    return ok();
  }

  bool isRecordedGraph(Mode mode) const {
    if (options.paths.empty())
      return true;
    Result<Graph> recorded = Graph::load(setup.replayed->graph, profileOf(mode));
    return recorded && recorded->toJson() == setup.graph->toJson();
  }

  Status chooseArguments() {
    if (setup.replayed) {
      setup.source = "replayed from " + inQuotes(own.replay);
      setup.arguments = {setup.replayed->decodes.size(),
                         [vector = setup.replayed](size_t index) -> Result<Frame> {
                           return conformance::frameOf(vector->decodes[index]);
                         }};
      return ok();
    }
    if (!options.frames.inputs.empty() || !options.frames.sequence.empty())
      return readArguments();
    setup.source = joinText("seed ", own.seed);
    WAIOPS_ASSIGN(std::vector<Values> kinds, parseValues(own.values));
    size_t usual = againstFiles ? 1 : 3;
    WAIOPS_ASSIGN(setup.arguments,
                  makeArguments(*setup.graph, *setup.interface,
                                {own.seed, own.iterations == 0 ? usual : own.iterations, kinds,
                                 options.sizes, options.frames.scalars}));
    return ok();
  }

  Status readArguments() {
    setup.source = "given";
    WAIOPS_ASSIGN(FrameFiles files, FrameFiles::plan(options.frames, *setup.interface, warn));
    WAIOPS_TRY(files.checkOverwrites({own.record}, {}));
    setup.arguments.count = std::max(files.size(), own.iterations);
    setup.arguments.frame = [files](size_t index) -> Result<Frame> {
      Frame frame;
      WAIOPS_TRY(files.read(index % files.size(), frame));
      return frame;
    };
    setup.arguments.explain = [files](size_t index, const Frame &frame, Failure failure) {
      return files.explain(index % files.size(), frame, std::move(failure));
    };
    return ok();
  }

  const Options &options;
  const CompareOptions &own;
  bool againstFiles = false;
  CompareSetup setup;
};

void addArgumentFlags(Flags &flags) {
  Options &options = flags.options;
  CompareOptions &own = options.compare;
  Flag seed = flags.value("--seed", own.seed, "N", "Of the arguments; by default 0")
                  .wholeNumber(0, INT64_MAX);
  Flag iterations = flags
                        .value("--iterations", own.iterations, "N",
                               "How many decodes; by default 3, or 1 with -i")
                        .wholeNumber(1, INT32_MAX);
  Flag size = flags
                  .value("--size", options.sizes, "[NAME=]HxW",
                         "An input's sides; the other inputs are made to fit")
                  .oneEach();
  Flag values = flags.value("--values", own.values, "LIST",
                            "Some of uniform,small,extreme, taken in turn; by default all");
  Flag scalar =
      flags.value("--scalar", options.frames.scalars, "NAME=V", "A scalar, which is then not drawn")
          .oneEach();
  Flag input = flags
                   .value("-i,--input", options.frames.inputs, "[NAME=]FILE",
                          "Given inputs, as for `run`, in place of seeded ones")
                   .excludes({seed, size, values});
  Flag sequence = flags
                      .value("--sequence", options.frames.sequence, "DIR|FILE.y4m",
                             "Given frames, as for `run`")
                      .excludes({seed, size, values, iterations});
  flags
      .value("--replay", own.replay, "FILE",
             "Take the arguments of a recording, and its graph if there is no MODEL")
      .excludes({seed, size, values, iterations, scalar, input, sequence});
}

} // namespace

void addCompareFlags(Flags &flags) {
  CompareOptions &own = flags.options.compare;
  flags.value("MODEL", flags.options.paths, "", "A graph (.json, .wai) or MLIR (.mlir)").single();
  addDevice(flags);
  addMode(flags);
  addPasses(flags);
  flags.value("--variant", flags.options.variant, "NAME", "Use only this variant of the target");

  flags
      .value(
          "--reference", own.reference, "DEVICE|none|FILE",
          "By default interp. Or [NAME=]FILE.npy, once for each output, with its expected values")
      .oneEach();
  flags.value("--reference-target", own.referenceTarget, "T", "As --target, for the reference");
  flags.value("--reference-mode", own.referenceMode, "MODE", "As --mode, for the reference");
  flags.value("--reference-passes", own.referencePasses, "on|off", "As --passes, for the reference")
      .oneOf({"on", "off"});
  flags.value("--abs", own.absolute, "E", "Against a file: the absolute error allowed");
  flags.value("--rel", own.relative, "E", "Against a file: the relative error allowed");
  addArgumentFlags(flags);
  addReading(flags);

  flags.value("--record", own.record, "FILE.jsonl", "Save the arguments and both runners' results");
  flags.toggle("--print", own.print, "Print the arguments and the results");
  flags.value("--dump", own.dump, "DIR",
              "Where a mismatch's files go; by default a new temporary folder");
  flags
      .value(
          "--attempts", own.attempts, "N",
          "The most graphs to compile in shrinking a mismatch; by default 300. 0 only reports it")
      .wholeNumber(0, 1'000'000);
}

Result<CompareSetup> setUpComparison(const Options &options) { return Planner(options).run(); }

} // namespace waiops::tools
