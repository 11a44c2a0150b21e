// A device that runs no code, so that any bundle may be loaded, planned and submitted. Internal.
#pragma once

#include "runtime/core/Backend.h"

namespace waiops::fuzz {

/// It offers every target, and has little memory. Each port has just the bytes that were planned.
std::shared_ptr<Backend> openDryBackend();

} // namespace waiops::fuzz
