// A command's arguments for its decodes, as they were typed. Internal.
#pragma once

#include "host/files/FileOptions.h"

#include <string>
#include <vector>

namespace waiops::host {

struct FrameArguments {
  std::vector<std::string> inputs, outputs; ///< "[NAME=]FILE"
  std::vector<std::string> scalars;         ///< "[NAME=]V", or "[NAME=]V,V,..." with one V a frame.
  std::string sequence;                     ///< A folder or a video.
  FileOptions files;
};

} // namespace waiops::host
