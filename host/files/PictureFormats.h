// The decoders behind `decodePicture`, and what they share. Internal.
#pragma once

#include "host/files/Picture.h"

namespace waiops::host {

Result<Picture> decodePng(std::string_view file, const PictureOptions &options);
Result<Picture> decodeJpeg(std::string_view file, const PictureOptions &options);

/// Holds a header's shape to the options, and to the fewest bytes that could encode it.
Status admitPicture(Shape shape, uint64_t leastBytes, std::string_view file,
                    const PictureOptions &options);

/// A small file whose decoding would be costly is first read through with nothing kept, so that a
/// damaged one is refused cheaply.
inline bool needsRehearsal(std::string_view file, uint64_t costBytes) {
  return file.size() < size_t{16} << 20 && costBytes > uint64_t{64} << 20;
}

} // namespace waiops::host
