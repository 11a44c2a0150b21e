#include "tools/CommandLine.h"

#include "host/files/Text.h"
#include "runtime/include/waiops.h"
#include "tools/LocalDriver.h"

#include <CLI/CLI.hpp>

namespace waiops::tools {
namespace {

/// CLI11 by itself would wrap a negative number around, and read 010 as eight.
CLI::Validator wholeNumber(int64_t least, int64_t most) {
  auto check = [=](std::string &text) -> std::string {
    std::optional<int64_t> value = parseInteger(text);
    if (!value || *value < least || *value > most)
      return joinText(inQuotes(text), " is not a whole number from ", least, " to ", most);
    text = std::to_string(*value);
    return "";
  };
  return {check, ""};
}

CLI::Validator byteCount() {
  auto check = [](std::string &text) -> std::string {
    static const std::map<std::string, int> kShifts = {
        {"", 0}, {"k", 10}, {"kib", 10}, {"m", 20}, {"mib", 20}, {"g", 30}, {"gib", 30}};
    size_t digits = std::min(text.size(), text.find_first_not_of("0123456789"));
    std::optional<int64_t> count = parseInteger(text.substr(0, digits));
    auto unit = kShifts.find(CLI::detail::to_lower(text.substr(digits)));
    if (!count || *count == 0 || unit == kShifts.end() || *count > INT64_MAX >> unit->second)
      return inQuotes(text) + " is not a positive size, such as 1000000, 64K, 256M or 2G";
    text = std::to_string(*count << unit->second);
    return "";
  };
  return {check, ""};
}

class Flags {
public:
  Flags(CLI::App &app, Options &options, bool compiler)
      : app(app), options(options), compiler(compiler) {}

  void addCommands() {
    app.require_subcommand(0, 1);
    addRun();
    if (compiler) {
      addImport();
      addCheck();
    }
    if (compiler)
      addCompile();
    addConform();
    if (compiler)
      addCompare();
    addBench();
    addTune();
    addVerify();
    CLI::App &devices = command("devices", Command::Devices, "List the devices and their targets");
    addJson(devices);
  }

  void addTranslations() {
    options.noCache = true;
    app.add_option("INPUT", options.paths,
                   "A graph (.json, .wai), MLIR (.mlir) or a bundle; '-' is standard input. Or "
                   "vectors: .jsonl files and folders")
        ->required()
        ->type_name("");
    CLI::App &actions = *app.add_option_group("Action");
    actions.require_option(1);
    auto action = [&](const char *name, Command which, const char *help) {
      actions.add_flag_callback(name, [this, which] { options.command = which; }, help);
    };
    action("--import-graph", Command::ImportGraph, "Print the graph as MLIR, with its bounds");
    action("--export-graph", Command::ExportGraph, "Write a graph file");
    action("--emit-spirv", Command::EmitSpirv,
           "Write each kernel as a .spv file, in the folder -o");
    action("--emit-bundle", Command::EmitBundle,
           "Write a bundle, or for vectors a suite, for waiops-run");
    action("--upgrade", Command::Upgrade,
           "Compile a bundle's graph again, by default for the same targets");

    value(app, "-o,--output", options.output, "FILE", "Where to write; by default standard output");
    value(app, "--spelling", options.spelling, "text|packed",
          "For --export-graph; by default packed for a .wai file, and else text")
        ->check(CLI::IsMember({"text", "packed"}).description(""));
    addTargets(app);
    addMode(app);
    addPasses(app);
    value(app, "--modes", options.modes, "LIST",
          "For vectors: the modes to compile; by default all");
    CLI::Option *size =
        value(app, "--size", options.sizes, "HxW", "For --candidates: the inputs' sides")
            ->allow_extra_args(false);
    size->needs(addCandidates(app, "Build N variants for `waiops-run tune`, each with other tiles")
                    ->needs(size));
    addTiles(app);
    addThreads(app);
    addCheckBounds(app);
  }

private:
  template <class T>
  static CLI::Option *value(CLI::App &to, const char *name, T &target, const char *type,
                            const std::string &help) {
    return to.add_option(name, target, help)->type_name(type);
  }

  CLI::App &command(const char *name, Command which, const char *help) {
    return *app.add_subcommand(name, help)->callback([this, which] { options.command = which; });
  }

  CLI::Option *addModel(CLI::App &to) {
    return value(to, compiler ? "MODEL" : "BUNDLE", options.paths, "",
                 compiler ? "A graph (.json, .wai) or a bundle (.waib)" : "A .waib file")
        ->required();
  }

  void addOneModel(CLI::App &to) { addModel(to)->expected(1)->allow_extra_args(false); }
  void addJson(CLI::App &to) { to.add_flag("--json", options.json, "Print JSON"); }
  void addTiles(CLI::App &to) {
    value(to, "--tiles", options.tiles, "FILE", "A table of tile choices, from `tune`");
  }
  CLI::Option *addCandidates(CLI::App &to, const char *help) {
    return value(to, "--candidates", options.candidates, "N", help)->transform(wholeNumber(1, 256));
  }
  void addMode(CLI::App &to) {
    value(to, "--mode", options.mode, "MODE",
          "default, wide, untiled, tiled or acc32: the forms allowed, never the bits");
  }
  static void addPasses(CLI::App &to, const char *name, std::string &target, const char *help) {
    value(to, name, target, "on|off", help)->check(CLI::IsMember({"on", "off"}).description(""));
  }
  void addPasses(CLI::App &to) {
    addPasses(to, "--passes", options.passes,
              "With the optimisation passes off, nothing is fused and no buffer is reused");
  }
  void addThreads(CLI::App &to) {
    value(to, "--threads", options.threads, "N",
          "The most threads to work on; by default one a core")
        ->transform(wholeNumber(1, 4096));
  }
  void addCheckBounds(CLI::App &to) {
    to.add_flag("--check-bounds", options.checkBounds,
                "The interpreter holds every value that it forms to its interval");
  }

  void addDevice(CLI::App &to) {
    value(to, "--device", options.device.name, "DEVICE",
          compiler ? "auto (a hardware GPU, or else the CPU), vulkan[:N], cpu or interp"
                   : "auto (a hardware GPU, or else the CPU), vulkan[:N] or cpu");
    value(to, "--target", options.device.target, "T",
          "Restrict the device to a lesser target, such as vulkan-dot");
    value(to, "--memory", options.memoryBytes, "BYTES",
          "Cap a decode's working memory: 64K, 256M, 2G")
        ->transform(byteCount());
    addThreads(to);
    to.add_flag("-v,--verbose", options.verbose, "Say what is being done, on standard error");
    // For testing the limits and the fallback on a machine with no GPU.
    value(to, "--max-buffer", options.device.maxBufferBytes, "BYTES", "")
        ->transform(byteCount())
        ->group("");
    to.add_flag("--accept-software", options.device.acceptSoftware)->group("");
    if (compiler) {
      addTiles(to);
      addCheckBounds(to);
    }
  }

  void addLoading(CLI::App &to) {
    addDevice(to);
    addMode(to);
    to.get_option("--mode")->group(compiler ? "Options" : ""); // A bundle has its mode already.
    value(to, "--variant", options.variant, "NAME", "Use only this variant of the bundle");
    addCache(to);
  }

  void addCache(CLI::App &to) {
    value(to, "--cache-dir", options.cacheFolder, "DIR",
          "Where compiled code is kept; by default $WAIOPS_CACHE_DIR, or ~/.cache/waiops");
    to.add_flag("--no-cache", options.noCache, "Neither read nor write the cache");
  }

  void addTargets(CLI::App &to) {
    value(to, "--target", options.targets, "T[,T...]",
          "Names, such as vulkan-matrix, or files from `waiops devices --json`")
        ->allow_extra_args(false)
        ->delimiter(',');
    to.add_flag("--no-base", options.noBase, "Leave out vulkan-base, which runs on any device");
  }

  void addRun() {
    CLI::App &run = command("run", Command::Run, "Decode once, or a sequence of frames");
    addOneModel(run);
    value(run, "-i,--input", options.frames.inputs, "[NAME=]FILE",
          "An input: .npy, .json or .png. Those without a name are taken in order");
    value(run, "-o,--output", options.frames.outputs, "[NAME=]FILE",
          "An output. For a sequence: a folder, or a name with {} for the frame's");
    value(run, "--scalar", options.frames.scalars, "NAME=V",
          "A scalar. For a sequence: one value, or V,V,... with one a frame");
    value(run, "--sequence", options.frames.sequence, "DIR",
          "Decode the files of DIR (or of DIR/NAME, for each input) in name order, carrying state");
    run.add_flag("--digest", options.digest, "Print each decode's SHA-256 digest on a line");
    run.add_flag("--real", options.frames.real,
                 "Write float32, by the scales in the graph's meta.io");
    addLoading(run);
  }

  void addImport() {
    CLI::App &to = command("import", Command::Import,
                           "Turn an ONNX or TOSA model into a graph, and report what that cost");
    value(to, "FILE", options.paths, "", "ONNX, or TOSA as MLIR (.mlir, .mlirbc)")
        ->required()
        ->expected(1)
        ->allow_extra_args(false);
    value(to, "-o,--output", options.output, "MODEL", "The graph: .wai, or .json for text")
        ->required();
    value(to, "--calibrate", options.calibration, "DIR",
          "Typical inputs of a float model: .png, .npy or, for several inputs, .npz");
    value(to, "--bits", options.bits, "8|16|W:A|auto",
          "Of weights and activations; by default the fewest that meet --target-snr");
    value(to, "--target-snr", options.targetSnr, "DB",
          "What each output must reach against the float model; by default 40");
    value(to, "--max-size", options.maxSize, "HxW", "Declare the first input's greatest sides");
    value(to, "--report", options.report, "FILE.html", "Draw the report, with pictures");
  }

  void addCheck() {
    CLI::App &check = command("check", Command::Check,
                              "Print a graph's certificate, and each operator's form on a target");
    addOneModel(check);
    value(check, "--target", options.device.target, "T",
          "A name or a file; by default the target of --device, or else vulkan-matrix");
    value(check, "--device", options.device.name, "DEVICE", "vulkan[:N]");
    addMode(check);
    addJson(check);
  }

  void addCompile() {
    CLI::App &compile = command("compile", Command::EmitBundle, "Compile a graph to a bundle");
    addOneModel(compile);
    value(compile, "-o,--output", options.output, "BUNDLE", "Where to write it")->required();
    addTargets(compile);
    addMode(compile);
    addTiles(compile);
    addCache(compile);
  }

  void addConform() {
    CLI::App &conform =
        command("conform", Command::Conform, "Hold a device to conformance vectors, in every mode");
    value(conform, compiler ? "VECTORS" : "SUITE", options.paths, "",
          compiler ? ".jsonl files, folders of them, or suites"
                   : "Files from `waiops-translate VECTORS --emit-bundle`")
        ->required();
    value(conform, "--modes,--mode", options.modes, "LIST",
          "Some of default,wide,untiled,tiled,acc32; by default all");
    value(conform, "--limit", options.limit, "N", "Print at most N reports; by default 20")
        ->transform(wholeNumber(0, INT64_MAX));
    value(conform, "--shard", options.shard, "K/N", "Run every Nth vector, from the Kth");
    value(conform, "--only", options.only, "TEXT", "Run the vectors whose id contains TEXT");
    value(conform, "--junit", options.junit, "FILE",
          "Write JUnit XML, with a case for each vector");
    addJson(conform);
    addDevice(conform);
    if (compiler)
      addPasses(conform);
  }

  void addCompare() {
    CLI::App &to = command("compare", Command::Compare,
                           "Hold one runner to another, and trace a mismatch to its operator");
    CompareOptions &own = options.compare;
    value(to, "MODEL", options.paths, "", "A graph (.json, .wai) or MLIR (.mlir)")
        ->expected(1)
        ->allow_extra_args(false);
    addDevice(to);
    addMode(to);
    addPasses(to);
    value(to, "--variant", options.variant, "NAME", "Use only this variant of the target");

    value(to, "--reference", own.reference, "DEVICE|none|FILE",
          "By default interp. Or [NAME=]FILE.npy, once for each output, with its expected values")
        ->allow_extra_args(false);
    value(to, "--reference-target", own.referenceTarget, "T", "As --target, for the reference");
    value(to, "--reference-mode", own.referenceMode, "MODE", "As --mode, for the reference");
    addPasses(to, "--reference-passes", own.referencePasses, "As --passes, for the reference");
    value(to, "--abs", own.absolute, "E", "Against a file: the absolute error allowed");
    value(to, "--rel", own.relative, "E", "Against a file: the relative error allowed");
    addCompareArguments(to);

    value(to, "--record", own.record, "FILE.jsonl", "Save the arguments and both runners' results");
    to.add_flag("--print", own.print, "Print the arguments and the results");
    value(to, "--dump", own.dump, "DIR",
          "Where a mismatch's files go; by default a new temporary folder");
    value(to, "--attempts", own.attempts, "N",
          "The most graphs to compile in shrinking a mismatch; by default 300. 0 only reports it")
        ->transform(wholeNumber(0, 1'000'000));
  }

  void addCompareArguments(CLI::App &to) {
    CompareOptions &own = options.compare;
    CLI::Option *seed = value(to, "--seed", own.seed, "N", "Of the arguments; by default 0")
                            ->transform(wholeNumber(0, INT64_MAX));
    CLI::Option *iterations = value(to, "--iterations", own.iterations, "N",
                                    "How many decodes; by default 3, or 1 with -i")
                                  ->transform(wholeNumber(1, INT32_MAX));
    CLI::Option *size = value(to, "--size", options.sizes, "[NAME=]HxW",
                              "An input's sides; the other inputs are made to fit")
                            ->allow_extra_args(false);
    CLI::Option *values = value(to, "--values", own.values, "LIST",
                                "Some of uniform,small,extreme, taken in turn; by default all");
    CLI::Option *scalar =
        value(to, "--scalar", options.frames.scalars, "NAME=V", "A scalar, which is then not drawn")
            ->allow_extra_args(false);
    CLI::Option *input = value(to, "-i,--input", options.frames.inputs, "[NAME=]FILE",
                               "Given inputs, as for `run`, in place of seeded ones")
                             ->excludes(seed, size, values);
    CLI::Option *sequence =
        value(to, "--sequence", options.frames.sequence, "DIR", "Given frames, as for `run`")
            ->excludes(seed, size, values, iterations);
    value(to, "--replay", own.replay, "FILE",
          "Take the arguments of a recording, and its graph if there is no MODEL")
        ->excludes(seed, size, values, iterations, scalar, input, sequence);
  }

  void addBench() {
    CLI::App &bench = command("bench", Command::Bench, "Time a decode, and each of its kernels");
    addModel(bench);
    addSizes(bench);
    value(bench, "-i,--input", options.frames.inputs, "[NAME=]FILE",
          "An input, repeated to that size; by default random. With several models: one for each")
        ->allow_extra_args(false);
    addLeastScalars(bench);
    value(bench, "--time", options.milliseconds, "MS",
          "How long to warm up, and to take each measurement; by default 300. 0 times the first "
          "decode alone")
        ->transform(wholeNumber(0, 3'600'000));
    addJson(bench);
    addLoading(bench);
  }

  void addTune() {
    CLI::App &tune =
        *app.add_subcommand("tune", "Time candidate tiles on a device, and write the best");
    tune.preparse_callback([this](size_t) {
      options.command = Command::Tune;
      options.candidates = 16;
      options.milliseconds = 50;
    });
    addModel(tune);
    addSizes(tune)->required();
    value(tune, "-o,--output", options.output, "TABLE", "Where to write the table")->required();
    addLeastScalars(tune);
    value(tune, "--time", options.milliseconds, "MS",
          "How long to time each candidate; by default 50")
        ->transform(wholeNumber(1, 3'600'000));
    addDevice(tune);
    if (compiler)
      addCandidates(tune, "How many tiles to try for each layer; by default 16");
    else
      addTiles(tune);
  }

  void addVerify() {
    CLI::App &verify =
        command("verify", Command::Verify, "Hold one tensor to TOSA's accuracy rules");
    VerifyOptions &to = options.verify;
    value(verify, "--config", to.config, "JSON",
          "The compliance config: a file, or the text itself")
        ->required();
    value(verify, "--name", to.name, "T", "The tensor's name in the config")->required();
    value(verify, "--ref", to.reference, "FILE", "The reference's result, as .npy")->required();
    value(verify, "--imp", to.result, "FILE", "The implementation's result")->required();
    value(verify, "--bound", to.bound, "FILE",
          "The reference's result on absolute values, which DOT_PRODUCT needs");
  }

  CLI::Option *addSizes(CLI::App &to) {
    return value(to, "--size", options.sizes, "HxW",
                 "The first input's sides. With several models: once, or once for each")
        ->allow_extra_args(false);
  }

  void addLeastScalars(CLI::App &to) {
    value(to, "--scalar", options.frames.scalars, "NAME=V", "A scalar; by default its least value")
        ->allow_extra_args(false);
  }

  CLI::App &app;
  Options &options;
  bool compiler;
};

/// In `-i A B`, both are inputs, unless that leaves no model: then each flag takes one value.
void parse(CLI::App &app, int argc, char **argv) {
  try {
    app.parse(argc, argv);
  } catch (const CLI::RequiredError &) {
    for (CLI::App *command : app.get_subcommands())
      for (CLI::Option *option : command->get_options())
        if (option->nonpositional())
          option->allow_extra_args(false);
    app.parse(argc, argv);
  }
}

/// The name and the description, in the order of Program.
constexpr std::pair<const char *, const char *> kPrograms[] = {
    {"waiops", "Runs neural graphs in exact integer arithmetic: the same bits on every device."},
    {"waiops-run", "Runs bundles that waiops-translate compiled. It needs no compiler."},
    {"waiops-translate", "Converts graphs to MLIR and back, and compiles them ahead of time."},
};

} // namespace

int runProgram(Program program, int argc, char **argv,
               const std::function<Exit(const Options &)> &execute) {
  return guardedMain([&] {
    offerLocalDriver();
    auto [name, description] = kPrograms[static_cast<int>(program)];
    CLI::App app(description, name);
    app.set_version_flag("--version", joinText(name, " ", waiops_version()));
    app.get_formatter()->column_width(34);
    app.footer(kExitStatusHelp);
    Options options;
    Flags flags(app, options, program != Program::WaiopsRun);
    bool hasCommands = program != Program::WaiopsTranslate;
    if (hasCommands)
      flags.addCommands();
    else
      flags.addTranslations();

    auto usage = [&](std::string_view what) {
      std::vector<CLI::App *> chosen = app.get_subcommands();
      std::string command = hasCommands && !chosen.empty() ? " " + chosen[0]->get_name() : "";
      return report(Failure{Code::Usage, joinText(what, "; see `", name, command, " --help`")});
    };
    try {
      parse(app, argc, argv);
    } catch (const CLI::Success &request) {
      app.exit(request);
      return Exit::Success;
    } catch (const CLI::ParseError &error) {
      return usage(error.what());
    }
    if (hasCommands && app.get_subcommands().empty())
      return usage("no command was given");
    return execute(options);
  });
}

} // namespace waiops::tools
