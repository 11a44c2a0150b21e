// Lets the programs of a build tree find the lavapipe that setup.sh installed. Internal.
#pragma once

namespace waiops::tools {

/// Adds the driver in `../share/waiops`, seen from the program, to the system's. It does nothing if
/// there is none, or if the user has chosen drivers. Call it before any thread starts.
void offerLocalDriver();

} // namespace waiops::tools
