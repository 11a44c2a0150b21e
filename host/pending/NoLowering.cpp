#include "lowering/Compile.h"

namespace waiops {

Result<Compilation> compile(const Graph &, const CompileOptions &) {
  return Failure{Code::NoDevice, "this build has no lowering"};
}
Result<std::vector<OperatorReport>> explain(const Graph &, const Target &, Mode) {
  return Failure{Code::NoDevice, "this build has no lowering"};
}
void registerLoweringPasses() {}

} // namespace waiops
