#include "tools/CommandLine.h"
#include "tools/Commands.h"

using namespace waiops::tools;

int main(int argc, char **argv) {
  return runProgram(Program::WaiopsTranslate, argc, argv,
                    [](const Options &options) { return report(translate(options)); });
}
