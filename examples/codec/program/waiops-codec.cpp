// The codec for developers: it compiles the graphs for the device at hand, or interprets them.
// That takes the compiler's internal interfaces, which waiops-codec-run does without.
#include "examples/codec/coder/Runtime.h"
#include "examples/codec/program/Program.h"
#include "host/compiler/Compiler.h"
#include "runtime/core/File.h"
#include "tools/LocalDriver.h"
#include "tools/Options.h"

using namespace waiops;
using namespace waiops::codec;

namespace {

using Loaded = Result<std::unique_ptr<Network>>;

class InterpretedNetwork : public Network {
public:
  explicit InterpretedNetwork(std::unique_ptr<host::Model> model) : model(std::move(model)) {}

  Result<std::vector<Planes>> run(const Planes &input) override {
    WAIOPS_ASSIGN(std::unique_ptr<host::Session> session, model->createSession({}));
    host::Frame frame{.inputs = {{input.shape, input.values}}};
    WAIOPS_TRY(session->decode(frame));
    std::vector<Planes> outputs;
    for (const host::Array &array : frame.outputs) {
      if (Interval range = array.range(); range.lo < INT16_MIN || range.hi > INT16_MAX)
        return Failure{Code::ModelMismatch, "an output does not fit 16 bits"};
      std::ranges::copy(array.widened().data, outputs.emplace_back(array.shape).values.begin());
    }
    return outputs;
  }

private:
  std::unique_ptr<host::Model> model;
};

Loaded interpret(std::span<const uint8_t> graph) {
  WAIOPS_ASSIGN(std::unique_ptr<host::Model> model, host::Compiler().interpret(asText(graph), {}));
  return {std::make_unique<InterpretedNetwork>(std::move(model))};
}

Result<Placement> place(const std::string &name) {
  if (name == "interp")
    return Placement{"the interpreter", {.bundles = false, .load = interpret}};

  std::string cache = tools::Options().chosenCacheFolder();
  WAIOPS_ASSIGN(Device opened, Device::open(name, cache));
  auto device = std::make_shared<Device>(std::move(opened));
  auto compile = [device, cache](std::span<const uint8_t> graph) -> Loaded {
    auto loadFor = [&](const Target &target) -> Loaded {
      WAIOPS_ASSIGN(Bytes bundle,
                    host::Compiler().compile(asText(graph), target, {.cacheFolder = cache}));
      return loadBundle(*device, bundle, notePassedOver);
    };
    WAIOPS_ASSIGN(Target best, targetFromJson(waiops_device_target(device->handle.get())));
    Loaded loaded = loadFor(best);
    // The plainest kernels are compiled only for a driver that gets the best ones wrong.
    const Target &plainest = namedTargets().front();
    if (!loaded.failedWith(Code::DeviceFailed) || best == plainest ||
        best.backend != plainest.backend)
      return loaded;
    notePassedOver(best.name + ": " + loaded.failure().message);
    return loadFor(plainest);
  };
  return Placement{device->description, {.bundles = false, .load = compile}};
}

} // namespace

int main(int argc, char **argv) {
  tools::offerLocalDriver();
  return Program{"waiops-codec", "auto, vulkan[:N], cpu or interp", "model", place}.run(argc, argv);
}
