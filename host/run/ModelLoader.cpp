#include "host/run/ModelLoader.h"

#include "host/files/Paths.h"
#include "host/files/Text.h"
#include "host/run/Fallback.h"
#include "runtime/core/Bundle.h"
#include "runtime/core/File.h"

#include <algorithm>

namespace waiops::host {

using LoadedModel = Result<std::unique_ptr<Model>>;

static bool isBeyondDevice(const Failure &failure) {
  return failure.code == Code::DeviceLimit || failure.code == Code::NoDevice;
}

/// Such as a driver that fails the known-answer test with every variant.
static bool leavesModelToNextDevice(const Failure &failure) {
  return isBeyondDevice(failure) || failure.code == Code::DeviceFailed;
}

LoadedModel ModelLoader::loadFile(const std::string &path, Preview preview) const {
  // A model may be compiled and loaded more than once, as one device after another gives way.
  ModelLoader previewing = *this;
  previewing.options.preview =
      [preview = std::move(preview),
       verdict = std::make_shared<std::optional<Status>>()](const Interface &interface) {
        return *verdict ? **verdict : verdict->emplace(preview(interface));
      };
  return previewing.loadFile(path);
}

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
  return loadOrCompile(*bundle);
}

LoadedModel ModelLoader::loadOrCompile(const OpenBundle &bundle) const {
  if (device.isInterpreter())
    return toolchain->interpret(bundle.source(), options);
  LoadedModel model = loadBundle(bundle);
  if (model.failedWith(Code::NoDevice) && toolchain && variant.empty() &&
      device.target.backend == Target::Backend::Cpu)
    return loadGraph(bundle.source());
  return orStandIn(std::move(model),
                   [&](const ModelLoader &next) { return next.loadOrCompile(bundle); });
}

LoadedModel ModelLoader::loadBundle(const OpenBundle &bundle) const {
  if (options.preview)
    WAIOPS_TRY(options.preview(bundle.interface()));
  WAIOPS_ASSIGN(std::unique_ptr<Model> model, bundle.load(device, variant));
  auto isNative = [](const std::string &name) {
    Result<Target> target = parseTarget(name);
    return target && target->backend == Target::Backend::Cpu;
  };
  if (!device.standIn || (!toolchain && std::ranges::none_of(bundle.variants(), isNative)))
    return model;
  return withFallback(std::move(model),
                      [next = device.standIn, toolchain = toolchain, bundle, options = options] {
                        return ModelLoader{*next, toolchain, options}.loadOrCompile(bundle);
                      });
}

bool ModelLoader::mayStandIn(const Failure &failure) const {
  return device.standIn && toolchain && isBeyondDevice(failure);
}

LoadedModel ModelLoader::loadGraph(std::string_view graph) const {
  if (device.isInterpreter())
    return toolchain->interpret(graph, options);
  LoadedModel model = compileAndLoad(graph, device.target);

  // The plainest kernels are compiled only for a driver that gets the best ones wrong.
  const Target &plainest = namedTargets().front();
  if (model.failedWith(Code::DeviceFailed) && !device.targetGiven && variant.empty() &&
      device.target != plainest && device.target.backend == plainest.backend) {
    if (LoadedModel plain = compileAndLoad(graph, plainest)) {
      (*plain)->passedOver.push_back(device.target.name + ": " + model.failure().message);
      return plain;
    }
  }
  return orStandIn(std::move(model),
                   [&](const ModelLoader &next) { return next.loadGraph(graph); });
}

LoadedModel ModelLoader::compileAndLoad(std::string_view graph, const Target &target) const {
  WAIOPS_ASSIGN(std::vector<uint8_t> bytes, toolchain->compile(graph, target, options));
  WAIOPS_ASSIGN(OpenBundle bundle, OpenBundle::open(bytes));
  return loadBundle(bundle);
}

LoadedModel
ModelLoader::orStandIn(LoadedModel model,
                       const std::function<LoadedModel(const ModelLoader &)> &load) const {
  if (model || !device.standIn || !leavesModelToNextDevice(model.failure()))
    return model;
  // A variant is named for one device or another, and the interpreter has none.
  if (!variant.empty() && device.standIn->isInterpreter())
    return model;
  LoadedModel other = load(ModelLoader{*device.standIn, toolchain, options, variant});
  if (!other)
    return isBeyondDevice(other.failure()) ? model.failure() : other.failure();
  (*other)->passedOver.push_back(device.name + ": " + model.failure().message);
  return other;
}

} // namespace waiops::host
