// Measures a zlib stream in time that grows with its own size, and not with what it holds. zlib
// cannot, as it forms every byte. Internal.
#pragma once

#include <cstdint>
#include <string_view>

namespace waiops::host {

/// The bytes that it gives before it ends or is cut short. A damaged one may be counted too high.
uint64_t inflatedSize(std::string_view stream);

} // namespace waiops::host
