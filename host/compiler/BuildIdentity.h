// Tells one build of the compiler from every other. Internal.
#pragma once

#include <string>

namespace waiops::host {

/// The linker's hashes of this program and of the MLIR library that it loaded. A version number
/// would not do, as it stays the same while the compiler is worked on. Empty if there are none.
const std::string &buildIdentity();

} // namespace waiops::host
