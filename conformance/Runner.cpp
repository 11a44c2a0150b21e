#include "conformance/Runner.h"

#include "conformance/Play.h"
#include "host/files/Text.h"

#include <algorithm>
#include <chrono>

namespace waiops::conformance {
namespace {

class CaseRunner {
public:
  CaseRunner(const Vector &vector, const ModelLoader &loader, uint64_t memoryCap)
      : vector(vector), loader(loader), options{.memoryCap = memoryCap, .poison = true} {}

  ModeOutcome run(const Build &build) {
    outcome = {};
    if (loader.device.isInterpreter())
      interpret(build.mode);
    else if (Status status = runVariants(build); !status)
      fail(status.failure(), build.mode);
    return std::move(outcome);
  }

private:
  Status runVariants(const Build &build) {
    if (!build.bundle)
      return build.bundle.failure();
    WAIOPS_ASSIGN(OpenBundle bundle, OpenBundle::open(*build.bundle));
    std::vector<std::string> variants = bundle.variants();
    for (const std::string &variant : variants) {
      ModelLoader forced = loader;
      forced.variant = variant;
      Result<std::unique_ptr<Model>> model = forced.loadBundle(bundle);
      // The last variant is the portable one, which a device that has the target must run.
      if (model.failedWith(Code::NoDevice) && variant != variants.back()) {
        outcome.skipped[variant] = model.failure().message;
        continue;
      }
      if (!model)
        return model.failure();
      outcome.variants.push_back(variant);
      record(play(**model, options, vector.decodes), "variant " + variant);
    }
    return ok();
  }

  void fail(const Failure &failure, Mode mode) {
    if (failure.code != Code::DeviceLimit || !loader.mayStandIn(failure) || options.memoryCap != 0)
      return outcome.problems.push_back(problemOf(failure, ""));
    interpret(mode);
    outcome.handOffs = outcome.decodes - outcome.refusals;
  }

  void interpret(Mode mode) {
    GraphOptions graphOptions = loader.options;
    graphOptions.mode = mode;
    Result<std::unique_ptr<Model>> model = loader.toolchain->interpret(vector.graph, graphOptions);
    if (!model)
      return outcome.problems.push_back(problemOf(model.failure(), ""));
    record(play(**model, options, vector.decodes), "");
  }

  void record(Played played, std::string where) {
    outcome.decodes = std::max(outcome.decodes, played.decodes);
    outcome.refusals = std::max(outcome.refusals, played.refusals);
    outcome.handOffs = std::max(outcome.handOffs, played.handOffs);
    if (played.problem) {
      played.problem->where = std::move(where);
      outcome.problems.push_back(std::move(*played.problem));
    }
  }

  const Vector &vector;
  const ModelLoader &loader;
  SessionOptions options;
  ModeOutcome outcome;
};

/// The interpreter has no forms, so only the profile tells its modes apart.
bool runAlike(const Build &a, const Build &b) {
  return a.bundle && b.bundle && *a.bundle == *b.bundle &&
         (!a.bundle->empty() || (a.mode == Mode::Acc32) == (b.mode == Mode::Acc32));
}

void runBuilds(const Case &prepared, CaseRunner runner, Outcome &outcome) {
  for (const Build &build : prepared.builds) {
    size_t twin = 0;
    while (twin < outcome.modes.size() && !runAlike(prepared.builds[twin], build))
      ++twin;
    ModeOutcome mode = twin < outcome.modes.size() ? outcome.modes[twin] : runner.run(build);
    mode.mode = build.mode;
    if (mode.decodes > mode.refusals + mode.handOffs) {
      mode.forms = build.forms;
      mode.limbOperators = build.limbOperators;
    }
    for (Problem problem : mode.problems) {
      problem.where =
          joinText("mode ", nameOf(build.mode), problem.where.empty() ? "" : ", ", problem.where);
      outcome.problems.push_back(std::move(problem));
    }
    outcome.modes.push_back(std::move(mode));
  }
}

} // namespace

Outcome runCase(const Cases &cases, size_t index, const ModelLoader &loader, uint64_t memoryCap) {
  auto start = std::chrono::steady_clock::now();
  Outcome outcome{.id = cases.ids[index]};
  if (Result<Case> prepared = cases.make(index)) {
    outcome.problems = prepared->problems;
    outcome.refusedAtLoad = prepared->vector.refusal && prepared->problems.empty();
    runBuilds(*prepared, CaseRunner(prepared->vector, loader, memoryCap), outcome);
  } else {
    outcome.problems.push_back(problemOf(prepared.failure(), "reading"));
  }
  outcome.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return outcome;
}

} // namespace waiops::conformance
