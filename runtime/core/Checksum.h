// The checksum that ends a bundle or a cache file, to catch damage. Internal.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace waiops {

/// Appends the XXH64 of the bytes, with seed 0, as 8 little-endian bytes.
void appendChecksum(std::vector<uint8_t> &bytes);

/// The bytes before the checksum, if it is right.
std::optional<std::span<const uint8_t>> checkedPayload(std::span<const uint8_t> bytes);

} // namespace waiops
