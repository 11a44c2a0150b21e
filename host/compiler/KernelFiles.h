// Bundles' kernels as .spv files, for SPIRV-Tools and vendors' analysers. Internal.
#pragma once

#include "host/files/StagedFiles.h"

#include <cstdint>
#include <set>
#include <span>

namespace waiops::host {

/// Writes each distinct kernel once, as FOLDER/NUMBER-VARIANT-DISPATCH.spv, all of them or none.
class KernelFiles {
public:
  explicit KernelFiles(std::string folder) : folder(std::move(folder)) {}

  Status add(std::span<const uint8_t> bundle);
  Status commit() { return files.commit(); }

private:
  std::string folder;
  StagedFiles files;
  std::set<std::string> hashes;
};

} // namespace waiops::host
