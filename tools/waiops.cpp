#include "host/compiler/Compiler.h"
#include "tools/Commands.h"

using namespace waiops::tools;

int main(int argc, char **argv) {
  Compiler compiler;
  Abilities abilities{&compiler, waiops::conformance::prepareCases};
  return Program{
      {"waiops", "Runs neural graphs in exact integer arithmetic: the same bits on every device."},
      {runCommand(abilities), importCommand(), checkCommand(), compileCommand(),
       conformCommand(abilities), compareCommand(), benchCommand(abilities), tuneCommand(abilities),
       verifyCommand(), devicesCommand(abilities)}}
      .run(argc, argv);
}
