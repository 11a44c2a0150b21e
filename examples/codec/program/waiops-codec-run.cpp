// The codec as a product would ship it: the runtime library and bundles, with no compiler.
#include "examples/codec/coder/Runtime.h"
#include "examples/codec/program/Program.h"

using namespace waiops;
using namespace waiops::codec;

static Result<Placement> place(const std::string &name) {
  WAIOPS_ASSIGN(Device opened, Device::open(name, ""));
  auto device = std::make_shared<Device>(std::move(opened));
  auto load = [device](std::span<const uint8_t> bundle) {
    return loadBundle(*device, bundle, notePassedOver);
  };
  return Placement{device->description, {.bundles = true, .load = load}};
}

int main(int argc, char **argv) {
  return Program{"waiops-codec-run", "auto, vulkan[:N] or cpu", "bundles", place}.run(argc, argv);
}
