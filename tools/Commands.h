// The commands that `waiops` and `waiops-run` share, and those that need the compiler. Internal.
#pragma once

#include "conformance/Prepare.h"
#include "tools/Console.h"
#include "tools/Options.h"

namespace waiops::tools {

/// What `waiops` has, and `waiops-run` leaves null.
struct Abilities {
  const Toolchain *toolchain = nullptr;
  decltype(&conformance::prepareCases) prepareCases = nullptr;
};

/// Runs `verify`, or any of the five that follow.
Exit execute(const Options &options, const Abilities &abilities);

Status run(const Options &options, const Toolchain *toolchain);
Result<Exit> bench(const Options &options, const Toolchain *toolchain);
Result<Exit> tune(const Options &options, const Toolchain *toolchain);
Result<Exit> conform(const Options &options, const Abilities &abilities);
Status devices(const Options &options, bool haveInterpreter);

Status check(const Options &options);
Exit importModel(const Options &options);
Result<Exit> compareRunners(const Options &options);
Status translate(const Options &options);

/// With the driver's pipelines cached beside the bundles.
Result<Device> openDevice(const Options &options, const Toolchain *toolchain);
/// Says where a model runs, unless the user chose just that, and why nothing better was taken.
void announce(const Options &options, const Device &device, const Model &model);

} // namespace waiops::tools
