#include "tools/CommandLine.h"
#include "tools/Commands.h"

using namespace waiops::tools;

int main(int argc, char **argv) {
  return runProgram(Program::WaiopsRun, argc, argv,
                    [](const Options &options) { return execute(options, {}); });
}
