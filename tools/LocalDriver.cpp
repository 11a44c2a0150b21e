#include "tools/LocalDriver.h"

#include <cstdlib>
#include <filesystem>

namespace waiops::tools {

void offerLocalDriver() {
  std::error_code error;
  std::filesystem::path program = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error)
    return;
  std::filesystem::path manifest = program.parent_path() / "../share/waiops/lavapipe.json";
  // The loader itself ignores this variable when VK_DRIVER_FILES is set.
  if (manifest = std::filesystem::canonical(manifest, error); !error)
    setenv("VK_ADD_DRIVER_FILES", manifest.c_str(), /*replace=*/0);
}

} // namespace waiops::tools
