// Finds a PNG file's damage without forming a pixel. Internal.
#pragma once

#include "runtime/core/Status.h"

#include <cstdint>
#include <span>
#include <vector>

namespace waiops::host {

Failure unsoundPng(std::string_view why);

/// Checks the chunks' framing and CRCs, up to IEND. Gives the pieces of the compressed rows.
Result<std::vector<std::string_view>> readPngChunks(std::string_view file);

/// The rows of one pass, as they are stored.
struct PngRows {
  uint64_t count, bytesEach; ///< With the byte that names the filter.
};

/// How many compressed bytes may come with the last row and after it. libpng inflates them all.
inline uint64_t allowanceAtLastRow(uint64_t rowBytes) {
  return 2 * rowBytes + (uint64_t{256} << 10);
}
inline constexpr const char *kSurplusRows = "it holds far more pixels than its header says";

/// Inflates a small file's pieces to nowhere, and checks that they hold these rows.
Status checkPngRows(std::span<const std::string_view> pieces, std::span<const PngRows> passes);

} // namespace waiops::host
