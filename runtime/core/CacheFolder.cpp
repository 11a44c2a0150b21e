#include "runtime/core/CacheFolder.h"

#include "runtime/core/Checksum.h"
#include "runtime/core/File.h"
#include "runtime/core/Text.h"

#include <algorithm>
#include <filesystem>

namespace fs = std::filesystem;

namespace waiops {
namespace {

constexpr std::string_view kBundleEnd = ".waib-cache";
constexpr std::string_view kPipelinesStart = "pipelines-", kPipelinesEnd = ".bin";

bool isEntry(std::string_view name) {
  return name.ends_with(kBundleEnd) ||
         (name.starts_with(kPipelinesStart) && name.ends_with(kPipelinesEnd));
}

} // namespace

std::string CacheFolder::bundleName(std::string_view key) { return joinText(key, kBundleEnd); }

std::string CacheFolder::pipelinesName(std::string_view key) {
  return joinText(kPipelinesStart, key, kPipelinesEnd);
}

std::string CacheFolder::pathOf(const std::string &name) const { return fs::path(folder) / name; }

std::optional<std::vector<uint8_t>> CacheFolder::find(const std::string &name,
                                                      uint64_t mostBytes) const {
  std::string path = pathOf(name);
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) // reading a pipe would never end
    return std::nullopt;
  Result<std::vector<uint8_t>> entry = readFile(path, mostBytes);
  std::optional<std::span<const uint8_t>> payload = entry ? checkedPayload(*entry) : std::nullopt;
  if (!payload)
    return std::nullopt;
  entry->resize(payload->size());
  fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
  return std::move(*entry);
}

Status CacheFolder::store(const std::string &name, std::vector<uint8_t> bytes) const {
  appendChecksum(bytes);
  std::error_code ignored; // Writing then fails, and says why.
  fs::create_directories(folder, ignored);
  makeRoom(name, bytes.size());
  return replaceFile(pathOf(name), bytes);
}

void CacheFolder::makeRoom(const std::string &name, uint64_t bytes) const {
  std::error_code unlisted, gone; // Another process may be making room too.
  std::vector<std::pair<fs::file_time_type, fs::path>> others;
  for (fs::directory_iterator file(folder, unlisted), end; file != end; file.increment(unlisted)) {
    std::string found = file->path().filename();
    if (!isEntry(found))
      removeIfAbandoned(file->path());
    else if (found != name)
      others.emplace_back(file->last_write_time(gone), file->path());
  }
  std::ranges::sort(others, std::greater());
  size_t entries = 1;
  for (const auto &[used, path] : others) {
    uint64_t size = fs::file_size(path, gone);
    bytes += gone ? 0 : size;
    if (bytes > limits.bytes || ++entries > limits.entries)
      fs::remove(path, gone);
  }
}

} // namespace waiops
