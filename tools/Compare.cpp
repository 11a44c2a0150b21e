#include "conformance/Play.h"
#include "conformance/compare/Recording.h"
#include "host/files/Paths.h"
#include "host/terminal/Activity.h"
#include "runtime/core/File.h"
#include "tools/Commands.h"
#include "tools/CompareSetup.h"

#include <filesystem>
#include <map>

namespace waiops::tools {
namespace {

using namespace compare;
using conformance::spell;
using conformance::widened;

/// What one decode gave: its outputs, or a refusal.
using Outputs = Result<std::vector<Tensor>>;

bool areAlike(const Outputs &a, const Outputs &b) {
  if (a && b)
    return *a == *b;
  return !a && !b && a.failure().code == b.failure().code && a.failure().site == b.failure().site;
}

std::string milliseconds(double time) {
  char text[32];
  std::snprintf(text, sizeof text, "%.3f", time);
  return text;
}

class Comparer {
public:
  Comparer(const Options &options, CompareSetup setup)
      : options(options), setup(std::move(setup)), interface(*this->setup.interface),
        contenders(this->setup.contenders) {}

  Result<Exit> run() {
    Activity activity("compiling");
    for (Contender &contender : contenders) {
      WAIOPS_ASSIGN(contender.built, contender.runner.build(setup.graph));
      WAIOPS_ASSIGN(contender.session,
                    contender.built.model->createSession(contender.runner.sessionOptions()));
    }
    // It stops at the first mismatch, after which the two states would no longer be alike.
    size_t done = 0;
    activity.rename("iteration");
    while (done < setup.arguments.count && mismatches.empty()) {
      activity.setCount(done, setup.arguments.count);
      WAIOPS_TRY(iterate(done++));
    }

    announce(options, contenders[0].runner.device, *contenders[0].built.model);
    WAIOPS_TRY(print(timeTable() + summary(done)));
    for (const std::string &mismatch : mismatches)
      note("mismatch: " + nameOfIteration(done - 1) + ", " + mismatch);
    if (!options.compare.record.empty())
      WAIOPS_TRY(writeRecording());
    if (mismatches.empty())
      return Exit::Success;
    WAIOPS_TRY(
        investigate({setup.graph, setup.arguments, done - 1, findings, contenders}, options));
    return Exit::Mismatch;
  }

private:
  std::string nameOfIteration(size_t index) const {
    std::string origin = setup.arguments.origin(index);
    return joinText("iteration ", index, origin.empty() ? "" : " (" + origin + ")");
  }

  static std::string nameOf(std::string_view role, size_t index, const TensorSpec &spec) {
    return joinText(role, " ", index, " ", inQuotes(spec.name));
  }

  Status iterate(size_t index) {
    WAIOPS_ASSIGN(Frame frame, setup.arguments.frame(index));
    std::vector<Outputs> results;
    for (Contender &contender : contenders) {
      frame.outputs.clear();
      Stopwatch watch;
      Status status = contender.session->decode(frame);
      contender.runMs.push_back(watch.lap());
      if (!status && !isRefusal(status.failure().code))
        return Failure{status.failure().code,
                       "the " + contender.role + " runner: " + status.failure().message};
      results.push_back(status ? Outputs(widened(frame.outputs)) : status.failure());
    }
    const Outputs &actual = results.front(), &expected = results.back();
    if (!actual && areAlike(actual, expected))
      return setup.arguments.explain(index, frame, actual.failure());

    if (index == 0)
      for (size_t input = 0; input < std::min(frame.inputs.size(), interface.inputs.size());
           ++input)
        shapes.push_back(inQuotes(interface.inputs[input].name) + " " +
                         spell(frame.inputs[input].shape));
    if (options.compare.print)
      WAIOPS_TRY(show(index, frame, results));
    if (setup.replayed)
      noteChanges(index, results);
    if (!options.compare.record.empty())
      recorded.push_back({widened(frame.inputs), frame.scalars, expected,
                          results.size() > 1 ? std::optional(actual) : std::nullopt});
    if (contenders.size() > 1)
      return holdToRunner(actual, expected);
    if (setup.holdsToRecording)
      holdOutputs(actual, setup.replayed->decodes[index].expected);
    return holdToFiles(frame);
  }

  void noteChanges(size_t index, std::span<const Outputs> results) {
    const conformance::Decode &then = setup.replayed->decodes[index];
    for (size_t side = 0; side < results.size(); ++side)
      if (!areAlike(results[side], side == 0 && then.observed ? *then.observed : then.expected))
        firstChanges.try_emplace(side, index);
  }

  void holdOutputs(const Outputs &actual, const Outputs &expected) {
    auto describe = [](const Outputs &result) {
      return result ? counted(result->size(), "output") : result.failure().describe();
    };
    if (actual && expected && actual->size() == expected->size())
      holdTensors("output", interface.outputs, *actual, *expected);
    else
      mismatches.push_back("got " + describe(actual) + ", expected " + describe(expected));
  }

  Status holdToRunner(const Outputs &actual, const Outputs &expected) {
    holdOutputs(actual, expected);
    if (!actual || !expected)
      return ok();
    WAIOPS_ASSIGN(std::vector<Tensor> actualState, contenders[0].session->state());
    WAIOPS_ASSIGN(std::vector<Tensor> expectedState, contenders[1].session->state());
    holdTensors("state", interface.states, actualState, expectedState);
    return ok();
  }

  void holdTensors(std::string_view role, std::span<const TensorSpec> specs,
                   std::span<const Tensor> actual, std::span<const Tensor> expected) {
    auto narrowest = [](const Tensor &tensor, const TensorSpec &spec) {
      Array array = Array::of(tensor);
      return array.narrowed(hull(spec.bound, array.range())); // A wrong value may leave its bound.
    };
    for (size_t index = 0; index < specs.size(); ++index) {
      std::string name = nameOf(role, index, specs[index]);
      if (actual[index].shape != expected[index].shape)
        mismatches.push_back(name + ": the shape is " + spell(actual[index].shape) + ", expected " +
                             spell(expected[index].shape));
      else if (actual[index] != expected[index])
        addFinding(
            {name,
             joinText(role, index),
             {narrowest(expected[index], specs[index]), narrowest(actual[index], specs[index])}});
    }
  }

  Status holdToFiles(const Frame &frame) {
    Tolerance tolerance{options.compare.absolute.value_or(0), options.compare.relative.value_or(0)};
    for (const ExpectedFile &file : setup.expectedFiles) {
      WAIOPS_ASSIGN(Comparison comparison, file.compare(frame.outputs[file.output], tolerance));
      std::string name = nameOf("output", file.output, interface.outputs[file.output]);
      if (comparison.count > 0)
        addFinding({name, joinText("output", file.output), std::move(comparison)});
      else
        agreements.push_back(name + " agrees with " + inQuotes(file.path) + ": " +
                             comparison.describe());
    }
    return ok();
  }

  void addFinding(Finding finding) {
    mismatches.push_back(finding.name + ": " + finding.comparison.describe());
    findings.push_back(std::move(finding));
  }

  std::string resultText(const std::string &who, const Outputs &outputs) const {
    if (!outputs)
      return printable(who + ": " + outputs.failure().describe()) + "\n";
    std::string text;
    for (size_t index = 0; index < std::min(outputs->size(), interface.outputs.size()); ++index)
      text += textOf(who + ": " + nameOf("output", index, interface.outputs[index]),
                     Array::of((*outputs)[index]));
    return text;
  }

  Status show(size_t index, const Frame &frame, std::span<const Outputs> results) const {
    std::string text = printable(nameOfIteration(index)) + "\n";
    for (size_t input = 0; input < std::min(frame.inputs.size(), interface.inputs.size()); ++input)
      text += textOf(nameOf("input", input, interface.inputs[input]), frame.inputs[input]);
    for (size_t scalar = 0; scalar < std::min(frame.scalars.size(), interface.scalars.size());
         ++scalar)
      text += joinText("scalar ", scalar, " ", printable(inQuotes(interface.scalars[scalar].name)),
                       " = ", frame.scalars[scalar], "\n");
    for (size_t side = 0; side < results.size(); ++side)
      text += resultText(contenders[side].role, results[side]);
    for (const ExpectedFile &file : setup.expectedFiles)
      text += textOf("reference: " + nameOf("output", file.output, interface.outputs[file.output]),
                     file.values);
    if (setup.replayed) {
      const conformance::Decode &then = setup.replayed->decodes[index];
      if (then.observed)
        text += resultText("recorded test", *then.observed);
      text += resultText(then.observed ? "recorded reference" : "recorded", then.expected);
    }
    return print(text);
  }

  std::string timeTable() const {
    std::vector<Row> rows{
        {"runner", "compile ms", "load ms", "first run ms", "later runs ms", "device"}};
    for (const Contender &contender : contenders) {
      std::vector<double> later(contender.runMs.begin() + 1, contender.runMs.end());
      std::ranges::sort(later);
      rows.push_back({contender.role, milliseconds(contender.built.compileMs),
                      milliseconds(contender.built.loadMs), milliseconds(contender.runMs[0]),
                      later.empty() ? "-" : milliseconds(later[later.size() / 2]),
                      contender.runner.describe(*contender.built.model) + kernelsOf(contender)});
    }
    return tabulate(rows, "<>>>><");
  }

  static std::string kernelsOf(const Contender &contender) {
    int count = 0;
    for (const OperatorReport &report : contender.built.operators)
      count = std::max(count, report.kernel + 1);
    return contender.runner.device.isInterpreter() ? "" : ", " + counted(count, "kernel");
  }

  std::string summary(size_t done) const {
    std::vector<std::string> lines{"arguments: " + setup.source + "; " + listed(shapes)};
    for (size_t side = 0; setup.replayed && side < contenders.size(); ++side)
      lines.push_back("the " + contenders[side].role + " runner's results " +
                      (firstChanges.contains(side) ? "differ from the recorded ones, first in " +
                                                         nameOfIteration(firstChanges.at(side))
                                                   : "are the recorded ones"));
    lines.insert(lines.end(), agreements.begin(), agreements.end());
    if (size_t files = setup.expectedFiles.size(); files > 0 && files < interface.outputs.size())
      lines.push_back(counted(interface.outputs.size() - files, "output") + " had no reference");
    if (contenders.size() > 1 && mismatches.empty())
      lines.push_back("the runners agree in " + counted(done, "iteration"));
    else if (contenders.size() == 1 && setup.expectedFiles.empty())
      lines.push_back("ran " + counted(done, "iteration") +
                      (setup.holdsToRecording ? ", against the recording" : ", with no reference"));
    std::string text;
    for (const std::string &line : lines)
      text += printable(line) + "\n";
    return text;
  }

  Status writeRecording() {
    const std::string &path = options.compare.record;
    conformance::Vector vector =
        vectorOf(printable(std::filesystem::path(path).stem().string()), *setup.graph);
    for (const Contender &contender : contenders)
      vector.runners.push_back(contender.runner.describe(*contender.built.model));
    vector.decodes = std::move(recorded);
    WAIOPS_TRY(writeFile(path, vector.toLine()));
    if (extensionOf(path) != ".jsonl")
      warn("`waiops-translate` knows a recording by the extension .jsonl");
    return ok();
  }

  const Options &options;
  CompareSetup setup;
  const Interface &interface;
  std::vector<Contender> &contenders;

  std::vector<std::string> shapes, agreements, mismatches; ///< For the report.
  std::vector<Finding> findings;
  std::vector<conformance::Decode> recorded;
  /// By contender: the first iteration that is not as it was recorded.
  std::map<size_t, size_t> firstChanges;
};

} // namespace

static Result<Exit> compareRunners(const Options &options) {
  WAIOPS_ASSIGN(CompareSetup setup, setUpComparison(options));
  return Comparer(options, std::move(setup)).run();
}

Command compareCommand() {
  return {"compare", "Hold one runner to another, and trace a mismatch to its operator",
          addCompareFlags, compareRunners};
}

} // namespace waiops::tools
