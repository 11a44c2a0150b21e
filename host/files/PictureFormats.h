// The decoders behind `decodePicture`, and what they share. Internal.
#pragma once

#include "host/files/Picture.h"

namespace waiops::host {

Result<Picture> decodePng(std::string_view file, const PictureOptions &options);
Result<Picture> decodeJpeg(std::string_view file, const PictureOptions &options);

/// Holds a header's shape to the options, and to the fewest bytes that could encode it.
Status admitPicture(Shape shape, uint64_t leastBytes, std::string_view file,
                    const PictureOptions &options);

inline bool needsRehearsal(std::string_view file, uint64_t costBytes,
                           const PictureOptions &options) {
  return file.size() < size_t{16} << 20 && costBytes > options.rehearseAbove;
}

} // namespace waiops::host
