// NumPy's .npy format, versions 1 to 3. Internal.
#pragma once

#include "host/files/Array.h"
#include "runtime/core/Status.h"

#include <string>
#include <string_view>

namespace waiops::host {

/// Takes any integer or floating-point type, byte order and memory order, shaped (C, H, W),
/// (1, C, H, W) or (H, W). An element past 64 signed bits is a FieldRange refusal with no site.
/// With `sizes`, it takes any rank, gives the file's shape there, and the elements in C order.
Result<std::variant<Array, RealArray>> decodeNpy(std::string_view file,
                                                 std::vector<int64_t> *sizes = nullptr);

std::string encodeNpy(const Array &array);
/// As float32.
std::string encodeNpy(const RealArray &array);

} // namespace waiops::host
