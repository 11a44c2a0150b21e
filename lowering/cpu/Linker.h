// Joins the sections of an object file into code that can run at the start of any page. Internal.
#pragma once

#include "runtime/core/Status.h"

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace waiops::lowering::cpu {

struct Image {
  std::vector<uint8_t> bytes;
  std::map<std::string, uint32_t> functions; ///< Where each starts.
};

/// `elf` is for x86-64 or AArch64. It fails if that imports anything or has data to write.
Result<Image> link(std::string_view elf);

} // namespace waiops::lowering::cpu
