#include "host/run/ModelLoader.h"

#include "host/files/Paths.h"
#include "host/files/Text.h"
#include "host/run/Fallback.h"
#include "runtime/core/Bundle.h"
#include "runtime/core/File.h"

namespace waiops::host {

using LoadedModel = Result<std::unique_ptr<Model>>;

LoadedModel ModelLoader::loadFile(const std::string &path) const {
  WAIOPS_ASSIGN(std::vector<uint8_t> bytes, toolchain ? toolchain->read(path) : readFile(path));
  if (!looksLikeBundle(bytes) && extensionOf(path) != ".waib") {
    if (toolchain)
      return loadGraph(asText(bytes));
    return Failure{Code::File, inQuotes(path) + " is not a bundle; `waiops-translate "
                                                "--emit-bundle` makes one from a graph"};
  }

  if (options.mode != Mode::Default || !options.tileTable.empty())
    return Failure{Code::Usage, inQuotes(path) + " is compiled already; give --mode and --tiles "
                                                 "to `waiops-translate`"};
  Result<OpenBundle> bundle = OpenBundle::open(bytes);
  if (!bundle)
    return inFile(path, bundle.failure());
  if (device.isInterpreter())
    return toolchain->interpret(bundle->source(), options);
  return orInterpret(loadBundle(*bundle), bundle->source());
}

LoadedModel ModelLoader::loadBundle(const OpenBundle &bundle) const {
  WAIOPS_ASSIGN(std::unique_ptr<Model> model, bundle.load(device, variant));
  if (!device.automatic || !toolchain)
    return model;
  return withFallback(std::move(model), [toolchain = toolchain, bundle, options = options] {
    return toolchain->interpret(bundle.source(), options);
  });
}

bool ModelLoader::mayStandIn(const Failure &failure) const {
  return device.automatic && toolchain &&
         (failure.code == Code::DeviceLimit || failure.code == Code::NoDevice);
}

LoadedModel ModelLoader::loadGraph(std::string_view graph) const {
  if (device.isInterpreter())
    return toolchain->interpret(graph, options);
  LoadedModel model = compileAndLoad(graph, device.target);

  // The plainest kernels are compiled only for a driver that gets the best ones wrong.
  const Target &plainest = namedTargets().front();
  if (!model && model.failure().code == Code::DeviceFailed && !device.targetGiven &&
      variant.empty() && device.target != plainest) {
    if (LoadedModel plain = compileAndLoad(graph, plainest)) {
      (*plain)->passedOver.push_back(device.target.name + ": " + model.failure().message);
      return plain;
    }
  }
  return orInterpret(std::move(model), graph);
}

LoadedModel ModelLoader::compileAndLoad(std::string_view graph, const Target &target) const {
  WAIOPS_ASSIGN(std::vector<uint8_t> bytes, toolchain->compile(graph, target, options));
  WAIOPS_ASSIGN(OpenBundle bundle, OpenBundle::open(bytes));
  return loadBundle(bundle);
}

LoadedModel ModelLoader::orInterpret(LoadedModel model, std::string_view graph) const {
  if (model || !mayStandIn(model.failure()) || !variant.empty())
    return model;
  WAIOPS_ASSIGN(std::unique_ptr<Model> interpreter, toolchain->interpret(graph, options));
  interpreter->passedOver.push_back(device.name + ": " + model.failure().message);
  return interpreter;
}

} // namespace waiops::host
