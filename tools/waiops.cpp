#include "host/compiler/Compiler.h"
#include "tools/CommandLine.h"
#include "tools/Commands.h"

using namespace waiops::tools;

int main(int argc, char **argv) {
  return runProgram(Program::Waiops, argc, argv, [](const Options &options) {
    if (options.command == Command::Check)
      return report(check(options));
    if (options.command == Command::Import)
      return importModel(options);
    if (options.command == Command::EmitBundle)
      return report(translate(options));
    if (options.command == Command::Compare) {
      waiops::Result<Exit> exit = compareRunners(options);
      return exit ? *exit : report(exit.failure());
    }
    Compiler compiler;
    return execute(options, {&compiler, waiops::conformance::prepareCases});
  });
}
