// The commands that `waiops` and `waiops-run` share, and those that need the compiler. Internal.
#pragma once

#include "conformance/Prepare.h"
#include "tools/SharedFlags.h"

namespace waiops::tools {

/// What `waiops` has, and `waiops-run` leaves null.
struct Abilities {
  const Toolchain *toolchain = nullptr;
  decltype(&conformance::prepareCases) prepareCases = nullptr;
};

// Each is defined at the end of the file that does its work.
Command runCommand(Abilities abilities);
Command benchCommand(Abilities abilities);
Command tuneCommand(Abilities abilities);
Command conformCommand(Abilities abilities);
Command devicesCommand(Abilities abilities);
Command verifyCommand();

Command checkCommand();
Command compareCommand();
Command importCommand();
Command compileCommand();
Command translateCommand();

/// "waiops: warning: TEXT".
inline void warn(const std::string &text) { note("warning: " + text); }

/// The files that the lines came from.
std::vector<std::string> filesOf(std::span<const conformance::VectorLine> lines);

/// With the driver's pipelines cached beside the bundles.
Result<Device> openDevice(const Options &options, const Toolchain *toolchain);
/// Says where a model runs, unless the user chose just that, and why nothing better was taken.
void announce(const Options &options, const Device &device, const Model &model);

} // namespace waiops::tools
