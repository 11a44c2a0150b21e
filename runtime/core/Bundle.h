// A bundle's bytes: sealing, and opening with nothing taken on trust. Internal.
#pragma once

#include "runtime/core/Bundle_generated.h"
#include "runtime/core/Status.h"

#include <cstdint>
#include <span>
#include <vector>

namespace waiops {

inline constexpr uint32_t kBundleVersion = 1;
inline constexpr uint64_t kKnownBundleFeatures = 0;

/// What one dispatch may use: the least that any supported device offers.
inline constexpr size_t kMaxBindings = 8;
inline constexpr size_t kMaxParameters = 32;

/// Fills in `version` and `source_hash`, and gives the FlatBuffer followed by its checksum.
std::vector<uint8_t> sealBundle(fb::BundleT &bundle);

/// Whether the bytes start as a bundle's do. It tells a bundle from a graph file, and no more.
bool looksLikeBundle(std::span<const uint8_t> bytes);

/// Checks the checksum, the version and the structure, and then calls verifyBundle().
Result<fb::BundleT> openBundle(std::span<const uint8_t> bytes);

/// Checks that every required table is present, and every index, count and enumerator in range.
Status verifyBundle(const fb::BundleT &bundle);

} // namespace waiops
