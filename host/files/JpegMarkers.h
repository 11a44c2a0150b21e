// What a JPEG file's markers tell before any pixel is decoded. Internal.
#pragma once

#include <cstdint>
#include <string_view>

namespace waiops::host {

struct JpegMarkers {
  bool isComplete = false; ///< It has the marker that ends a picture.
  int64_t scans = 0;
  int orientation = 1; ///< EXIF's, from 1 to 8. It is 1 where that is absent or damaged.
};

JpegMarkers readJpegMarkers(std::string_view file);

} // namespace waiops::host
