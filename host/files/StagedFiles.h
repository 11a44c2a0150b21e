// Files that appear together or not at all. Internal.
#pragma once

#include "host/files/Sink.h"
#include "runtime/core/Interruption.h"

#include <cstdio>
#include <string>
#include <string_view>
#include <vector>

namespace waiops::host {

/// Until `commit`, each file is a hidden one beside its destination, which the destructor removes,
/// and so does an interruption.
/// A device or a pipe cannot be staged, and is written at once.
class StagedFiles {
public:
  StagedFiles() = default;
  StagedFiles(const StagedFiles &) = delete;
  StagedFiles &operator=(const StagedFiles &) = delete;
  ~StagedFiles();

  /// Makes a folder and its parents. Those that are new go again if nothing is committed.
  Status addFolder(const std::string &path);
  Status add(const std::string &path, std::string_view bytes);
  Status add(const std::string &path, const std::function<Status(const Sink &)> &write);
  /// A file that grows until `commit`.
  Result<Sink> open(const std::string &path);
  Status commit();

private:
  struct File {
    std::string path;                ///< As the user knows it.
    std::string staged, destination; ///< Empty for a device or a pipe.
    FILE *stream = nullptr;

    Status close();
  };
  std::vector<File> files;
  std::vector<std::string> newFolders; ///< Parents first.
  Leftovers leftovers;
};

} // namespace waiops::host
