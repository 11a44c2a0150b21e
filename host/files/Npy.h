// NumPy's .npy format, versions 1 to 3. Internal.
#pragma once

#include "host/files/Array.h"
#include "runtime/core/Status.h"

#include <string>
#include <string_view>
#include <vector>

namespace waiops::host {

/// An array of any rank, with its elements as they were stored.
struct RawArray {
  std::string type; ///< NumPy's kind and size in bytes, such as "f2". "V2" is two opaque bytes.
  std::vector<int64_t> sizes;
  std::vector<uint8_t> bytes; ///< In C order, and the host's byte order.
};

Result<RawArray> decodeRawNpy(std::string_view file);

/// Takes any integer or floating-point type, byte order and memory order, shaped (C, H, W),
/// (1, C, H, W) or (H, W). An element past 64 signed bits is a FieldRange refusal with no site.
/// With `sizes`, it takes any rank, gives the file's shape there, and the elements in C order.
Result<std::variant<Array, RealArray>> decodeNpy(std::string_view file,
                                                 std::vector<int64_t> *sizes = nullptr);

std::string encodeNpy(const Array &array);
/// As float32.
std::string encodeNpy(const RealArray &array);

} // namespace waiops::host
