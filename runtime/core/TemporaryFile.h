// More of File.cpp, for those who look after a folder of their own. Internal.
#pragma once

#include "runtime/core/File.h"

namespace waiops {

/// As `writeFile`, but takes the place of a link, a pipe or a device too.
Status replaceFile(const std::string &path, std::span<const uint8_t> bytes);

/// Removes `path` if it is the temporary file of a write whose process was killed.
void removeIfAbandoned(const std::string &path);

} // namespace waiops
