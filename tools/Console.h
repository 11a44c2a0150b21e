// What every program says, and how it ends. Internal.
#pragma once

#include "host/files/Text.h"
#include "runtime/core/Status.h"

#include <functional>
#include <string>

namespace waiops::tools {

using namespace host;

enum class Exit { Success = 0, Mismatch = 1, Usage = 2, Refusal = 3, Device = 4 };

inline constexpr const char *kExitStatusHelp =
    "Exit status: 0 success; 1 a comparison failed; 2 usage or file error; 3 refusal;\n"
    "4 device error.";

Exit exitFor(Code code);

/// "waiops: TEXT" on standard error, as one printable line.
void note(const std::string &text);
/// Notes the failure, and gives its exit status.
Exit report(const Failure &failure);
Exit report(const Status &status);

/// Writes to standard output, and flushes it.
Status print(std::string_view text);

/// Runs a program's body. Running out of memory and a closed pipe become errors like any other, so
/// that files which were being written are still removed. So they are on Ctrl-C: see Watch.h.
int guardedMain(const std::function<Exit()> &body);

} // namespace waiops::tools
