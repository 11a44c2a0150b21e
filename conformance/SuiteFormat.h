// What a suite's writer and its reader agree on. Internal.
#pragma once

#include "conformance/Suite_generated.h"
#include "runtime/core/Status.h"

#include <memory>
#include <span>
#include <string_view>

namespace waiops::suite {

inline constexpr std::string_view kMagic = "WAIS";
inline constexpr uint32_t kVersion = 1;
/// Of the FlatBuffer, with room below its limit of 2 GiB for the tables that are written last.
inline constexpr size_t kMostBytes = size_t{7} << 28;

/// The file that holds a FlatBuffer.
Result<std::vector<uint8_t>> seal(std::span<const uint8_t> contents);
/// The FlatBuffer in a file, with its structure checked.
Result<std::shared_ptr<const uint8_t[]>> unseal(std::span<const uint8_t> file);

Failure damaged(std::string_view how);

} // namespace waiops::suite
