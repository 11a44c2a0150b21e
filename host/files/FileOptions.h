// The flags that settle what a tensor file means, where it could mean several things. Internal.
#pragma once

namespace waiops::host {

/// Each is named for its flag, and acts only on a file that needs it.
struct FileOptions {
  bool hwc = false;
  bool grey = false, rgb = false, dropAlpha = false;
  bool ignoreOrientation = false;
  bool upsampleChroma = false;
  int depth = 0; ///< Bits a sample; 0 takes them as they are stored.

  // Of files that are written.
  bool real = false, subsampleChroma = false;
};

} // namespace waiops::host
