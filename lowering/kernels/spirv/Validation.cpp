#include "lowering/kernels/spirv/Validation.h"

#include <spirv-tools/libspirv.h>

#include <memory>

namespace waiops::lowering::spirv {

Status validate(std::span<const uint32_t> code) {
  constexpr uint32_t kVersionWithMatrices = 0x10600;
  bool usesMatrices = code[1] >= kVersionWithMatrices;
#ifdef WAIOPS_OLD_SPIRV_TOOLS // a release from before KHR cooperative matrices rejects them all
  if (usesMatrices)
    return ok();
#endif
  std::unique_ptr<spv_context_t, decltype(&spvContextDestroy)> context(
      spvContextCreate(usesMatrices ? SPV_ENV_VULKAN_1_3 : SPV_ENV_VULKAN_1_1), spvContextDestroy);
  // Naming every value for a message that never comes would take a quarter of the time.
  std::unique_ptr<spv_validator_options_t, decltype(&spvValidatorOptionsDestroy)> options(
      spvValidatorOptionsCreate(), spvValidatorOptionsDestroy);
  spvValidatorOptionsSetFriendlyNames(options.get(), false);
  spv_const_binary_t binary{code.data(), code.size()};
  spv_diagnostic diagnostic = nullptr;
  if (spvValidateWithOptions(context.get(), options.get(), &binary, &diagnostic) == SPV_SUCCESS)
    return ok();
  std::string reason = diagnostic ? diagnostic->error : "no reason was given";
  spvDiagnosticDestroy(diagnostic);
  return Failure{Code::Internal, "a kernel is not valid SPIR-V: " + reason};
}

} // namespace waiops::lowering::spirv
