// The types that a tensor's elements may have, and the limits of the floating-point ones. Internal.
#pragma once

#include "conformance/verify/include/waiops_verify.h"

#include <string_view>

namespace waiops::verify {

struct FloatFormat {
  double epsilon = 0; ///< The distance from 1 to the next value: TOSA's exp2(-normal_frac).
  double normalMin = 0;
  double topBinade = 0; ///< The greatest power of two.

  constexpr double normalMax() const { return topBinade * (2 - epsilon); }
  /// The least value that rounds to infinity.
  constexpr double overflow() const { return topBinade * (2 - epsilon / 2); }
};

struct ElementType {
  tosa_datatype_t code;
  std::string_view name;
  size_t bytes;
  FloatFormat format;

  constexpr bool isFloat() const { return format.epsilon != 0; }
  /// FP64 is never a result, and so is in no config.
  constexpr bool isResult() const { return code != tosa_datatype_fp64_t; }
};

inline constexpr ElementType kElementTypes[] = {
    {tosa_datatype_bool_t, "BOOL", 1},
    {tosa_datatype_int4_t, "INT4", 1},
    {tosa_datatype_int8_t, "INT8", 1},
    {tosa_datatype_int16_t, "INT16", 2},
    {tosa_datatype_int32_t, "INT32", 4},
    {tosa_datatype_int48_t, "INT48", 8},
    {tosa_datatype_fp16_t, "FP16", 2, {0x1p-10, 0x1p-14, 0x1p15}},
    {tosa_datatype_bf16_t, "BF16", 2, {0x1p-7, 0x1p-126, 0x1p127}},
    {tosa_datatype_fp32_t, "FP32", 4, {0x1p-23, 0x1p-126, 0x1p127}},
    {tosa_datatype_fp64_t, "FP64", 8, {0x1p-52, 0x1p-1022, 0x1p1023}},
};

} // namespace waiops::verify
