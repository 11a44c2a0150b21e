#include "host/files/StagedFiles.h"

#include "host/files/Text.h"
#include "runtime/core/File.h"

#include <filesystem>
#include <random>

namespace fs = std::filesystem;

namespace waiops::host {
namespace {

Failure cannot(std::string_view verb, const std::string &path, std::string_view why) {
  return {Code::File, joinText("cannot ", verb, " ", inQuotes(path), ": ", why)};
}

} // namespace

StagedFiles::~StagedFiles() {
  std::error_code ignored;
  for (const File &file : files)
    fs::remove(file.staged, ignored);
  for (auto folder = newFolders.rbegin(); folder != newFolders.rend(); ++folder)
    fs::remove(*folder, ignored);
}

Status StagedFiles::addFolder(const std::string &path) {
  fs::path folder;
  for (const fs::path &part : fs::path(path)) {
    folder /= part;
    std::error_code error;
    if (fs::create_directory(folder, error))
      newFolders.push_back(folder);
    if (error)
      return cannot("make the folder", folder, error.message());
  }
  return ok();
}

Status StagedFiles::add(const std::string &path, std::string_view bytes) {
  std::error_code error;
  fs::file_status status = fs::status(path, error);
  if (fs::exists(status) && !fs::is_regular_file(status))
    return writeFile(path, bytes);

  // A link keeps pointing at the file, which is replaced in its own folder.
  fs::path destination = fs::weakly_canonical(path, error);
  if (error)
    return cannot("write", path, error.message());
  std::random_device random;
  std::string staged = destination.parent_path() / joinText(".waiops-", random(), random());
  if (Status written = writeFile(staged, bytes); !written) {
    // The user knows the file by its own name.
    std::string_view message = written.failure().message;
    return cannot("write", path, message.substr(message.rfind(": ") + 2));
  }
  files.push_back({staged, destination});
  if (fs::exists(status))
    fs::permissions(staged, status.permissions(), error);
  return ok();
}

Status StagedFiles::commit() {
  for (File &file : files) {
    std::error_code error;
    fs::rename(file.staged, file.destination, error);
    if (error)
      return cannot("write", file.destination, error.message());
    file.staged = file.destination; // to be taken back if a later one fails
  }
  files.clear();
  newFolders.clear();
  return ok();
}

} // namespace waiops::host
