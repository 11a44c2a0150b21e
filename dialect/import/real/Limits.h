// What a model's file may ask of an import. Each is checked before the memory or the time is spent,
// and docs/import.md states them. Internal.
#pragma once

#include "dialect/ops/Limits.h"

namespace waiops::importer {

inline constexpr int64_t kMostNodes = 1 << 16, kMostPorts = 1 << 10, kMostRank = 32;
inline constexpr int64_t kMostOperands = 1 << 18; ///< With the results, of all nodes.
inline constexpr int64_t kMostLayers = 1 << 17, kMostChannels = 1 << 22; ///< Of all layers.
inline constexpr int64_t kMostIndices = 1 << 23; ///< In all lists of places, axes and sizes.
inline constexpr int64_t kLongestName = ops::kNameBytesRange.hi;
/// A graph may have greater ones.
inline constexpr int64_t kLargestPad = 65536, kLargestStride = 1024;

/// The limits that a test may want lower.
struct Limits {
  /// Of all the constants that reading forms, besides kFormedPerByte for each byte of the files.
  int64_t formedElements = int64_t{1} << 27;
  static constexpr int64_t kFormedPerByte = 32;
  /// Of all layers in one run of the check, at the least sides to which it can crop the input.
  double runElements = 0x1p29, runProducts = 0x1p40;
};

} // namespace waiops::importer
