#include "host/files/StagedFiles.h"

#include "host/files/Text.h"

#include <filesystem>
#include <random>

namespace fs = std::filesystem;

namespace waiops::host {
namespace {

Failure cannot(std::string_view verb, const std::string &path, std::string_view why) {
  return {Code::File, joinText("cannot ", verb, " ", inQuotes(path), ": ", why)};
}

Failure cannotWrite(const std::string &path, int error) {
  return cannot("write", path, std::generic_category().message(error));
}

} // namespace

StagedFiles::~StagedFiles() {
  std::error_code ignored;
  for (File &file : files) {
    (void)file.close();
    fs::remove(file.staged, ignored);
  }
  for (auto folder = newFolders.rbegin(); folder != newFolders.rend(); ++folder)
    fs::remove(*folder, ignored);
}

Status StagedFiles::addFolder(const std::string &path) {
  Uninterrupted hold;
  fs::path folder;
  for (const fs::path &part : fs::path(path)) {
    folder /= part;
    std::error_code error;
    if (fs::create_directory(folder, error))
      leftovers.add(newFolders.emplace_back(folder));
    if (error)
      return cannot("make the folder", folder, error.message());
  }
  return ok();
}

Status StagedFiles::File::close() {
  if (stream && std::fclose(std::exchange(stream, nullptr)) != 0)
    return cannotWrite(path, errno);
  return ok();
}

Result<Sink> StagedFiles::open(const std::string &path) {
  File file{path};
  std::error_code error;
  fs::file_status status = fs::status(path, error);
  if (fs::exists(status) && !fs::is_regular_file(status)) {
    file.stream = std::fopen(path.c_str(), "wbe");
  } else {
    // A link keeps pointing at the file, which is replaced in its own folder.
    fs::path destination = fs::weakly_canonical(path, error);
    if (error)
      return cannot("write", path, error.message());
    std::random_device random;
    file.destination = destination;
    file.staged = destination.parent_path() / joinText(".waiops-", random(), random());
    Uninterrupted hold;
    leftovers.add(file.staged);
    file.stream = std::fopen(file.staged.c_str(), "wbxe");
  }
  if (!file.stream)
    return cannotWrite(path, errno);
  files.push_back(file);
  if (fs::is_regular_file(status))
    fs::permissions(file.staged, status.permissions(), error);
  return Sink([stream = file.stream, path](std::string_view bytes) -> Status {
    if (!bytes.empty() && std::fwrite(bytes.data(), 1, bytes.size(), stream) != bytes.size())
      return cannotWrite(path, errno);
    return ok();
  });
}

Status StagedFiles::add(const std::string &path, const std::function<Status(const Sink &)> &write) {
  WAIOPS_ASSIGN(Sink sink, open(path));
  WAIOPS_TRY(write(sink));
  return files.back().close();
}

Status StagedFiles::add(const std::string &path, std::string_view bytes) {
  return add(path, [&](const Sink &sink) { return sink(bytes); });
}

Status StagedFiles::commit() {
  for (File &file : files)
    WAIOPS_TRY(file.close());
  Uninterrupted hold;
  leftovers.clear();
  std::erase_if(files, [](const File &file) { return file.staged.empty(); });
  for (File &file : files) {
    std::error_code error;
    bool replaces = fs::exists(file.destination, error);
    fs::rename(file.staged, file.destination, error);
    if (error)
      return cannot("write", file.destination, error.message());
    // If a later one fails, a new file is taken back. To remove a replacement would leave nothing.
    file.staged = replaces ? "" : file.destination;
  }
  files.clear();
  newFolders.clear();
  return ok();
}

} // namespace waiops::host
