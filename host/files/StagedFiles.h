// Files that appear together or not at all. Internal.
#pragma once

#include "runtime/core/Status.h"

#include <string>
#include <string_view>
#include <vector>

namespace waiops::host {

/// Until `commit`, each file is a hidden one beside its destination, which the destructor removes.
class StagedFiles {
public:
  StagedFiles() = default;
  StagedFiles(const StagedFiles &) = delete;
  StagedFiles &operator=(const StagedFiles &) = delete;
  ~StagedFiles();

  /// Makes a folder and its parents. Those that are new go again if nothing is committed.
  Status addFolder(const std::string &path);
  /// A device or a pipe cannot be staged, and is written at once.
  Status add(const std::string &path, std::string_view bytes);
  Status commit();

private:
  struct File {
    std::string staged, destination;
  };
  std::vector<File> files;
  std::vector<std::string> newFolders; ///< Parents first.
};

} // namespace waiops::host
