// PNG pictures as tensors. Samples are taken as stored: gamma and colour profiles are ignored.
// Internal.
#pragma once

#include "host/files/Array.h"
#include "runtime/core/Status.h"

#include <string>
#include <string_view>

namespace waiops::host {

struct PngReadOptions {
  /// A larger picture is a TooLarge refusal with no site, given before any pixel is read.
  int64_t maxElements = int64_t{1} << 32;
  /// Opaque alpha is dropped, unless it is needed to make this many channels.
  int64_t channels = 0;
};

/// Gives uint8 or uint16 samples: grey or red, green and blue, and then alpha. Samples of fewer
/// than 8 bits are scaled to 8, and a palette of greys gives one channel.
Result<Array> decodePng(std::string_view file, const PngReadOptions &options = {});

/// Takes 1 to 4 channels of uint8 or uint16.
Result<std::string> encodePng(const Array &picture);

} // namespace waiops::host
