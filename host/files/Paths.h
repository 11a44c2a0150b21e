// Folders, extensions, and files' names in messages. Internal.
#pragma once

#include "runtime/core/Status.h"

#include <string>
#include <vector>

namespace waiops::host {

/// The paths of a folder's entries, without the hidden ones, in name order. Numbers within names
/// are ordered by their value, so that "frame2" comes before "frame10".
Result<std::vector<std::string>> listFolder(const std::string &path);

bool isFolder(const std::string &path);

/// With its dot, in lower case.
std::string extensionOf(const std::string &path);

/// The failure, its message starting with the file's name.
Failure inFile(const std::string &path, Failure failure);

} // namespace waiops::host
