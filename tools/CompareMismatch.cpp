#include "conformance/compare/Dump.h"
#include "conformance/compare/Reduction.h"
#include "host/files/Npy.h"
#include "host/terminal/Activity.h"
#include "runtime/core/File.h"
#include "tools/Compare.h"

#include <filesystem>

namespace waiops::tools {
namespace {

using namespace compare;

/// One word of a shell's command.
std::string shellWord(const std::string &text) {
  auto isPlain = [](unsigned char letter) {
    return std::isalnum(letter) || std::string_view("/._-:+,").find(letter) != std::string::npos;
  };
  if (std::ranges::all_of(text, isPlain))
    return text;
  std::string word = "'";
  for (char letter : text)
    word += letter == '\'' ? "'\\''" : std::string(1, letter);
  return word + "'";
}

class Inquiry {
public:
  Inquiry(const Mismatch &mismatch, const Options &options, std::filesystem::path folder)
      : mismatch(mismatch), options(options), folder(std::move(folder)) {}

  Status run() const {
    WAIOPS_TRY(dump());
    if (options.compare.attempts == 0)
      return ok();
    WAIOPS_ASSIGN(std::vector<conformance::Decode> decodes, sequence());
    ReductionOptions wanted{options.compare.attempts, [&](const std::string &step) {
                              if (options.verbose)
                                note(step);
                            }};
    for (const Contender &suspect : mismatch.contenders) {
      if (suspect.runner.device.isInterpreter())
        continue;
      if (auto reduction = reduce(suspect.runner, mismatch.graph, decodes, wanted))
        return present(suspect, *reduction);
      WAIOPS_TRY(say("run again, the " + suspect.role + " runner agrees with the interpreter"));
    }
    return ok();
  }

private:
  static Status say(const std::string &line) { return print(printable(line) + "\n"); }

  Status dump() const {
    StagedFiles files;
    WAIOPS_TRY(files.addFolder(folder));
    for (const Finding &finding : mismatch.findings)
      WAIOPS_TRY(stageDump(finding.comparison, finding.name, folder / finding.stem, files));
    WAIOPS_ASSIGN(Frame frame, mismatch.arguments.frame(mismatch.iteration));
    for (size_t index = 0; index < frame.inputs.size(); ++index)
      WAIOPS_TRY(
          files.add(folder / joinText("input", index, ".npy"), encodeNpy(frame.inputs[index])));
    WAIOPS_TRY(files.commit());
    return say("the mismatch's files are in " + folder.string());
  }

  /// The decodes up to the one that differs.
  Result<std::vector<conformance::Decode>> sequence() const {
    // Without state, earlier decodes can act only through the memory that they leave behind.
    constexpr size_t kMostWithoutState = 4;
    size_t end = mismatch.iteration + 1;
    bool hasState = !mismatch.contenders[0].built.model->interface.states.empty();
    std::vector<conformance::Decode> decodes;
    for (size_t index = hasState ? 0 : end - std::min(end, kMostWithoutState); index < end;
         ++index) {
      WAIOPS_ASSIGN(Frame frame, mismatch.arguments.frame(index));
      decodes.push_back({conformance::widened(frame.inputs), frame.scalars});
    }
    return decodes;
  }

  std::string describe(const Contender &suspect, int64_t number) const {
    const OperatorReport &report = suspect.built.operators[number];
    return joinText(describeOperatorOf(*mismatch.graph, number), ", form ", report.form,
                    ", kernel ", report.kernel);
  }

  std::string commandFor(const Contender &suspect, const std::string &vector) const {
    const Runner &runner = suspect.runner;
    std::string command =
        joinText("waiops conform ", shellWord(vector), " --device ",
                 runner.device.name.substr(0, runner.device.name.find(' ')), " --modes ",
                 nameOf(runner.mode), runner.optimise ? "" : " --passes off");
    if (!suspect.target.empty())
      command += " --target " + shellWord(suspect.target);
    if (!runner.tileTable.empty())
      command += " --tiles " + shellWord(options.tiles);
    if (runner.memoryCap != 0)
      command += joinText(" --memory ", runner.memoryCap);
    return command;
  }

  Status present(const Contender &suspect, const Reduction &reduction) const {
    WAIOPS_TRY(say("the " + suspect.role + " runner differs from the interpreter"));
    WAIOPS_TRY(say(reduction.culprit < 0
                       ? "the input " + inQuotes(reduction.tensor) + " differs before any operator"
                       : "first operator that differs: " + describe(suspect, reduction.culprit)));
    for (int64_t number : reduction.accomplices)
      WAIOPS_TRY(say("  together with " + describe(suspect, number)));
    if (reduction.needsFusion)
      WAIOPS_TRY(say("  the fault vanishes when every tensor is an output, which changes fusion"));

    std::string path = folder / "reduced.jsonl", line = reduction.vector.toLine();
    WAIOPS_TRY(writeFile(path, line));
    WAIOPS_TRY(say(joinText("reduced to a vector of ", line.size(), " bytes in ",
                            counted(reduction.compilations, "compilation"),
                            reduction.finished ? "" : ", and more --attempts may shrink it",
                            reduction.confirmed ? "; it fails under:"
                                                : "; it failed only some of the time under:")));
    return say("  " + commandFor(suspect, path));
  }

  const Mismatch &mismatch;
  const Options &options;
  std::filesystem::path folder;
};

} // namespace

Status investigate(const Mismatch &mismatch, const Options &options) {
  Activity reducing("reducing the mismatch");
  std::string folder = options.compare.dump;
  if (folder.empty()) {
    WAIOPS_ASSIGN(folder, makeTemporaryFolder());
  }
  return Inquiry(mismatch, options, folder).run();
}

} // namespace waiops::tools
