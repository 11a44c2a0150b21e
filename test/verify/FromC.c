/* The library as a C program meets it, linked both ways. */
#include <waiops_verify.h>

#include <fenv.h>
#include <stdio.h>
#include <string.h>
#ifdef __SSE__
#include <xmmintrin.h>
#endif

static int failures;

static void expect(bool holds, const char *what) {
  if (!holds) {
    printf("wrong: %s\n", what);
    ++failures;
  }
}
#define EXPECT(condition) expect(condition, #condition)

int main(void) {
  static const char config[] =
      "{\"tensors\": {\"y\": {\"mode\": \"EXACT\", \"data_type\": \"FP32\"}}}";
  int32_t shape[] = {2};
  double expected[] = {1.5, 0};
  float actual[] = {1.5F, 0};
  tosa_tensor_t ref = {"y", shape, 1, tosa_datatype_fp64_t, (uint8_t *)expected, sizeof expected};
  tosa_tensor_t imp = {"y", shape, 1, tosa_datatype_fp32_t, (uint8_t *)actual, sizeof actual};
  char message[] = "........";

  EXPECT(tvf_verify_data(&ref, NULL, &imp, config));
  EXPECT(waiops_verify_data(&ref, NULL, &imp, "{", NULL, 0) == WAIOPS_VERDICT_ERROR);

  /* A subnormal is still not zero when the caller has told the processor that it is. */
  actual[1] = 0x1p-149F;
  fesetround(FE_UPWARD);
#ifdef __SSE__
  enum { kFlushSubnormals = 0x8040 };
  _mm_setcsr(_mm_getcsr() | kFlushSubnormals);
#endif
  EXPECT(waiops_verify_data(&ref, NULL, &imp, config, message, 4) == WAIOPS_VERDICT_NOT_COMPLIANT);
  EXPECT(memcmp(message, "\"y\"\0....", sizeof message) == 0);
  EXPECT(fegetround() == FE_UPWARD);
  return failures;
}
