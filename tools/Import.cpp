#include "dialect/import/Import.h"

#include "dialect/graph/Graph.h"
#include "host/files/Overwrites.h"
#include "host/files/Paths.h"
#include "host/files/StagedFiles.h"
#include "host/run/Benchmark.h"
#include "lowering/Compile.h"
#include "tools/Commands.h"

#include <filesystem>
#include <set>

#include <unistd.h>

namespace waiops::tools {
namespace {

using importer::Width;

Result<std::optional<Width>> parseBits(const std::string &text) {
  if (text == "auto")
    return {std::nullopt};
  size_t colon = text.find(':');
  std::optional<int64_t> weights = parseInteger(text.substr(0, colon));
  std::optional<int64_t> activations = parseInteger(text.substr(colon + 1));
  constexpr Interval kAllowed{2, 16};
  if (!kAllowed.contains(weights.value_or(0)) || !kAllowed.contains(activations.value_or(0)))
    return Failure{Code::Usage,
                   "--bits is auto, N or W:A, each from 2 to 16, and not " + inQuotes(text)};
  return {Width{int(*weights), int(*activations)}};
}

/// Draws a bar on standard error, and wipes it when a stage ends.
void showProgress(std::string_view stage, size_t done, size_t total) {
  constexpr size_t kWidth = 30;
  std::string bar(done * kWidth / total, '#');
  bar.resize(kWidth, '.');
  std::string line = done == total ? "" : joinText(stage, " [", bar, "] ", done * 100 / total, "%");
  std::fprintf(stderr, "\r%s\033[K", line.c_str());
}

Result<importer::ImportOptions> importOptions(const Options &options) {
  importer::ImportOptions wanted{options.paths[0], options.calibration};
  std::set<std::filesystem::path> files;
  for (const std::string &path : {options.paths[0], options.output, options.report})
    if (std::error_code error;
        !path.empty() &&
        !files.insert(weakly_canonical(std::filesystem::absolute(path, error), error)).second)
      return Failure{Code::Usage, "the model, -o and --report must be different files"};
  wanted.written = {options.output, options.report};
  WAIOPS_TRY(checkOverwrites(wanted.written, {wanted.model}));
  WAIOPS_ASSIGN(wanted.bits, parseBits(options.bits));
  if (options.targetSnr && (wanted.bits || !(*options.targetSnr >= 0 && *options.targetSnr <= 200)))
    return Failure{Code::Usage, "--target-snr is from 0 to 200 dB, and goes with --bits auto"};
  wanted.targetSnr = options.targetSnr.value_or(wanted.targetSnr);
  if (!options.maxSize.empty()) {
    Result<Sides> sides = parseSides(options.maxSize);
    if (!sides || std::max(sides->height, sides->width) > ops::kMaxSide)
      return Failure{Code::Usage,
                     "--max-size is HxW, such as 4320x7680, and not " + inQuotes(options.maxSize)};
    wanted.maxSize = {sides->height, sides->width};
  }
  return wanted;
}

Status addForms(const Graph &graph, importer::Report &report) {
  WAIOPS_ASSIGN(Target target, resolveTarget("vulkan-matrix"));
  WAIOPS_ASSIGN(std::vector<OperatorReport> operators, explain(graph, target, Mode::Default));
  std::map<std::string, std::string> forms;
  for (size_t index = 0; const OperatorBounds &bounds : graph.certificate().operators)
    forms[bounds.results[0].name] = operators[index++].form;
  for (importer::Report::Step &step : report.steps)
    step.form = forms[step.tensor];
  return ok();
}

/// A refusal's site is the model, and it has a line for each node.
Exit reportRefusal(const std::string &model, Failure failure) {
  if (!isRefusal(failure.code))
    return report(failure);
  std::vector<std::string> lines = split(failure.message, '\n');
  Exit exit = report(Failure{failure.code, lines[0], model});
  std::for_each(lines.begin() + 1, lines.end(), note);
  return exit;
}

Result<Exit> convert(const Options &options) {
  WAIOPS_ASSIGN(importer::ImportOptions wanted, importOptions(options));
  if (isatty(STDERR_FILENO))
    wanted.progress = showProgress;
  WAIOPS_ASSIGN(importer::Imported imported, importer::importModel(wanted));
  WAIOPS_ASSIGN(Graph graph, Graph::load(imported.graph));
  WAIOPS_TRY(addForms(graph, imported.report));
  WAIOPS_TRY(print(imported.report.toText()));
  if (imported.fault) {
    note("the graph is far from the model, so nothing was written: " + *imported.fault);
    return Exit::Mismatch;
  }
  StagedFiles files;
  WAIOPS_TRY(files.add(options.output, extensionOf(options.output) == ".json"
                                           ? graph.toJson()
                                           : graph.toPacked().bytes));
  if (!options.report.empty())
    WAIOPS_TRY(files.add(options.report, imported.report.toHtml()));
  WAIOPS_TRY(files.commit());
  return Exit::Success;
}

} // namespace

static Exit importModel(const Options &options) {
  Result<Exit> exit = convert(options);
  return exit ? *exit : reportRefusal(options.paths[0], exit.failure());
}

static void addFlags(Flags &flags) {
  Options &options = flags.options;
  flags.value("FILE", options.paths, "", "ONNX, or TOSA as MLIR (.mlir, .mlirbc)")
      .required()
      .single();
  flags.value("-o,--output", options.output, "MODEL", "The graph: .wai, or .json for text")
      .required();
  flags.value(
      "--calibrate", options.calibration, "DIR",
      "Typical inputs of a float model: .png, .jpg, .y4m, .npy or, for several inputs, .npz");
  flags.value("--bits", options.bits, "8|16|W:A|auto",
              "Of weights and activations; by default the fewest that meet --target-snr");
  flags.value("--target-snr", options.targetSnr, "DB",
              "What each output must reach against the float model; by default 40");
  flags.value("--max-size", options.maxSize, "HxW", "Declare the first input's greatest sides");
  flags.value("--report", options.report, "FILE.html", "Draw the report, with pictures");
}

Command importCommand() {
  return {"import", "Turn an ONNX or TOSA model into a graph, and report what that cost", addFlags,
          importModel};
}

} // namespace waiops::tools
