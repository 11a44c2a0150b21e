// The command line that both of the codec's programs have. Internal to the example.
#pragma once

#include "examples/codec/coder/Model.h"

namespace waiops::codec {

struct Placement {
  std::string device; ///< In words.
  Loader loader;
};

struct Program {
  const char *name;
  const char *devices;      ///< The names that --device takes, for the help.
  const char *defaultModel; ///< A folder in ../share/waiops-codec, seen from the program.
  Result<Placement> (*place)(const std::string &device);

  /// Gives the exit status.
  int run(int argc, char **argv) const;
};

/// Says on standard error that a variant was not taken.
void notePassedOver(const std::string &reason);

} // namespace waiops::codec
