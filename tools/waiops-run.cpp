#include "tools/Commands.h"

using namespace waiops::tools;

int main(int argc, char **argv) {
  return Program{.itself = {"waiops-run",
                            "Runs bundles that waiops-translate compiled. It needs no compiler."},
                 .commands = {runCommand({}), conformCommand({}), benchCommand({}), tuneCommand({}),
                              verifyCommand(), devicesCommand({})},
                 .compiler = false}
      .run(argc, argv);
}
