// Every program's flags and help. CLI11 is slow to compile, and stays behind this header. Internal.
#pragma once

#include "tools/Console.h"
#include "tools/Options.h"

namespace waiops::tools {

enum class Program { Waiops, WaiopsRun, WaiopsTranslate };

/// A program's `main`. Prints the help, the version or a usage error, or else calls `execute`.
int runProgram(Program program, int argc, char **argv,
               const std::function<Exit(const Options &)> &execute);

} // namespace waiops::tools
