// The thread that shows a program's progress, and ends it on Ctrl-C. Internal.
#pragma once

namespace waiops::host {

/// For the start of main(). From then on SIGINT, SIGTERM and SIGHUP remove the temporary files, and
/// end the process by that same signal, whatever its other threads are doing. So no loop has to
/// look out for them, LLVM's and a driver's included.
void watchProgram();

/// Flushes the standard streams, and ends the process with no destructor run.
[[noreturn]] void endAtOnce(int status);

} // namespace waiops::host
