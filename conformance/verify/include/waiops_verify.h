/* The TOSA compliance verifier: holds one tensor to the accuracy rules of TOSA 1.0. C99.
 *
 * tvf_verify_data, tosa_tensor_t and tosa_datatype_t have the ABI of the TOSA reference model's
 * verify library in tosa-tools 2026.2.0. Include this header instead of its verify.h and types.h.
 * docs/verify.md describes the config and the rules.
 *
 * The functions only read their tensors and keep nothing, so any number of threads may call them.
 * The caller's rounding mode and flush-to-zero setting change no verdict. */
#ifndef WAIOPS_VERIFY_H
#define WAIOPS_VERIFY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#ifdef __GNUC__
#define WAIOPS_VERIFY_API __attribute__((visibility("default")))
#else
#define WAIOPS_VERIFY_API
#endif

/* Those types of the TOSA library that can be verified. Its other numbers are refused. */
typedef enum tosa_datatype_t {
  tosa_datatype_bf16_t = 0,
  tosa_datatype_bool_t = 1, /* One byte an element; any but zero is true. */
  tosa_datatype_fp16_t = 2,
  tosa_datatype_fp32_t = 3,
  tosa_datatype_int16_t = 4,
  tosa_datatype_int32_t = 5,
  tosa_datatype_int48_t = 6, /* One int64_t an element. */
  tosa_datatype_int4_t = 7,  /* One int8_t an element. */
  tosa_datatype_int8_t = 8,
  tosa_datatype_fp64_t = 99 /* For references and bounds. */
} tosa_datatype_t;

typedef struct tosa_tensor_t {
  const char *name; /* The reference's name picks the config's entry. The others' are not read. */
  int32_t *shape;
  int32_t num_dims;
  tosa_datatype_t data_type;
  uint8_t *data; /* Row-major, in the host's byte order, at any alignment. */
  size_t size;   /* Of `data`, in bytes. The number of elements is taken too, as TOSA's tests give
                    it. */
} tosa_tensor_t;

/* The values are the exit statuses of `waiops verify`. */
typedef enum waiops_verdict {
  WAIOPS_VERDICT_COMPLIANT = 0,
  WAIOPS_VERDICT_NOT_COMPLIANT = 1,
  WAIOPS_VERDICT_ERROR = 2 /* The tensors or the config cannot be used, so nothing was judged. */
} waiops_verdict;

/* Whether `imp` is as near to `ref` as the config asks. If it is not, or on an error, says why on
 * standard error. `ref_bnd` is the operator's result on absolute values: DOT_PRODUCT needs it,
 * FP_SPECIAL reads it unless it is NULL, and the other modes ignore it. */
WAIOPS_VERIFY_API bool tvf_verify_data(const tosa_tensor_t *ref, const tosa_tensor_t *ref_bnd,
                                       const tosa_tensor_t *imp, const char *config_json);

/* The same check, printing nothing. Unless `message` is NULL, it receives one line that explains
 * the verdict, cut to `message_size` bytes with its terminator. */
WAIOPS_VERIFY_API waiops_verdict waiops_verify_data(const tosa_tensor_t *ref,
                                                    const tosa_tensor_t *ref_bnd,
                                                    const tosa_tensor_t *imp,
                                                    const char *config_json, char *message,
                                                    size_t message_size);

#ifdef __cplusplus
}
#endif

#endif
