// Keeps a command from writing over a file that it reads. Internal.
#pragma once

#include "runtime/core/Status.h"

#include <string>
#include <vector>

namespace waiops::host {

/// A usage error if one of `written` is one of `read`, by any name. Only regular files count, so
/// the lists may hold whatever a flag was given.
Status checkOverwrites(const std::vector<std::string> &written,
                       const std::vector<std::string> &read);

} // namespace waiops::host
