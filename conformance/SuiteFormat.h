// What a suite's writer and its reader agree on. Internal.
#pragma once

#include "conformance/Suite_generated.h"

#include <string_view>

namespace waiops::suite {

inline constexpr std::string_view kMagic = "WAIS";
inline constexpr uint32_t kVersion = 1;
/// Of the FlatBuffer, with room below its limit of 2 GiB for the tables that are written last.
inline constexpr size_t kMostBytes = size_t{7} << 28;

/// The most that a compressed frame may stand for. Zstandard alone would allow 2 GiB in 70 kB.
constexpr uint64_t mostExpansion(uint64_t frameBytes) { return (64 << 20) + 256 * frameBytes; }

} // namespace waiops::suite
