// What is asked of a graph file in either spelling. Internal.
#pragma once

#include <string_view>

namespace waiops::fuzz {

/// A graph that loads is also written back in both spellings, and interpreted within its bounds.
void tryGraph(std::string_view file);

/// Stops short of MLIR's own parser, which was not written for strangers' files.
void screenMlir(std::string_view text);

} // namespace waiops::fuzz
