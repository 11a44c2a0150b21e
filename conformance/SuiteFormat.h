// What a suite's writer and its reader agree on. Internal.
#pragma once

#include "conformance/Suite_generated.h"

#include <string_view>

namespace waiops::suite {

inline constexpr std::string_view kMagic = "WAIS";
inline constexpr uint32_t kVersion = 1;
/// Of the FlatBuffer, with room below its limit of 2 GiB for the tables that are written last.
inline constexpr size_t kMostBytes = size_t{7} << 28;

} // namespace waiops::suite
