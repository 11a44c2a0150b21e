// The Python dictionary that describes the array in an .npy file. Internal.
#pragma once

#include "runtime/core/Status.h"

#include <cstdint>
#include <vector>

namespace waiops::host {

struct NpyHeader {
  std::string descr; ///< Such as "<i4".
  bool fortranOrder = false;
  std::vector<int64_t> sizes; ///< None is negative.
};

Result<NpyHeader> parseNpyHeader(std::string_view text);

} // namespace waiops::host
