// MLIR's parser holds some fifty bytes for each entry of a decimal list, and next to nothing for
// one in hex. So a model's weights are respelt before it sees them. Internal.
#pragma once

#include <string>
#include <string_view>

namespace waiops::importer {

/// MLIR text of the same meaning, with the same lines, and at most twice as long. A list that is
/// short, or faulty, or not of 8-, 16- or 32-bit integers, is left for MLIR to read.
std::string withHexLists(std::string_view text);

} // namespace waiops::importer
