#include "conformance/verify/Verify.h"

#include <cstdio>
#include <exception>

using namespace waiops;

waiops_verdict waiops_verify_data(const tosa_tensor_t *ref, const tosa_tensor_t *ref_bnd,
                                  const tosa_tensor_t *imp, const char *config_json, char *message,
                                  size_t message_size) {
  auto answer = [&](waiops_verdict verdict, const char *text) {
    if (message)
      std::snprintf(message, message_size, "%s", text);
    return verdict;
  };
  try {
    std::optional<std::string_view> config;
    if (config_json)
      config = config_json;
    Result<verify::Verdict> verdict = verify::judge(ref, ref_bnd, imp, config);
    if (!verdict)
      return answer(WAIOPS_VERDICT_ERROR, verdict.failure().message.c_str());
    return answer(verdict->compliant ? WAIOPS_VERDICT_COMPLIANT : WAIOPS_VERDICT_NOT_COMPLIANT,
                  verdict->message.c_str());
  } catch (const std::exception &error) {
    return answer(WAIOPS_VERDICT_ERROR, error.what());
  }
}

bool tvf_verify_data(const tosa_tensor_t *ref, const tosa_tensor_t *ref_bnd,
                     const tosa_tensor_t *imp, const char *config_json) {
  char message[2048];
  if (waiops_verify_data(ref, ref_bnd, imp, config_json, message, sizeof message) ==
      WAIOPS_VERDICT_COMPLIANT)
    return true;
  std::fprintf(stderr, "tvf_verify_data: %s\n", message);
  return false;
}
