#include "conformance/compare/Runner.h"

#include "host/compiler/InterpreterModel.h"
#include "host/run/BundleModel.h"
#include "runtime/core/Text.h"

namespace waiops::compare {

Result<Executable> Runner::build(const std::shared_ptr<const Graph> &graph) const {
  Stopwatch watch;
  Executable built;
  if (device.isInterpreter()) {
    built.model = interpreterModel(graph, checkBounds);
  } else {
    WAIOPS_ASSIGN(Compilation compiled, compile(*graph, {.targets = {device.target},
                                                         .mode = mode,
                                                         .optimise = optimise,
                                                         .knownAnswer = false,
                                                         .tileTable = tileTable}));
    built.compileMs = watch.lap();
    built.operators = std::move(compiled.operators);
    WAIOPS_ASSIGN(OpenBundle bundle, OpenBundle::open(compiled.bundle));
    WAIOPS_ASSIGN(built.model, bundle.load(device, variant));
  }
  built.loadMs = watch.lap();
  return built;
}

std::string Runner::describe(const Model &model) const {
  if (device.isInterpreter())
    return device.name;
  return joinText(device.name, ", ", model.variant, ", mode ", nameOf(mode), ", passes ",
                  optimise ? "on" : "off");
}

} // namespace waiops::compare
