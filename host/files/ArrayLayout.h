// How the axes and the channels of an array from a file become those of an input. Internal.
#pragma once

#include "host/files/Array.h"
#include "host/files/FileOptions.h"

#include <string>

namespace waiops::host {

/// Unlike a picture, an array does not say what its axes and channels are. So nothing is done to it
/// without a flag.
struct ArrayLayout {
  /// `stored` has the file's axes in their order; an (H, W) file has no `channelAxis` of its own.
  ArrayLayout(Shape stored, bool channelAxis, int64_t wantedChannels, const FileOptions &options);

  /// Takes the array as (C, H, W).
  Array recoloured(Array array) const;

  bool channelsLast = false;
  Shape shape;       ///< Once the flags have acted.
  std::string cause; ///< Why its channels are still wrong, and the flags that would settle that.
  bool recolours = false;
};

/// Of an array whose axes are (H, W, C).
Array channelsFirst(const Array &hwc);

inline constexpr std::string_view kLooksHwc = "looks like (H, W, C); give --hwc to read it so";
inline constexpr std::string_view kInColour = "is in colour; give --grey to take its luma";
inline constexpr std::string_view kIsGrey = "is grey; give --rgb to repeat it in three channels";

} // namespace waiops::host
