#include "tools/Commands.h"

using namespace waiops::tools;

int main(int argc, char **argv) { return Program{translateCommand()}.run(argc, argv); }
