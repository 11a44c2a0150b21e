// Writes PNG pictures. Picture.h reads them. Internal.
#pragma once

#include "host/files/Array.h"
#include "host/files/Sink.h"

namespace waiops::host {

/// Takes 1 to 4 channels of uint8 or uint16.
Status writePng(const Array &picture, const Sink &sink);
Result<std::string> encodePng(const Array &picture);

} // namespace waiops::host
