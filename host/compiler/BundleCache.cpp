#include "host/compiler/BundleCache.h"

#include "host/files/Paths.h"
#include "runtime/core/Checksum.h"
#include "runtime/core/Digest.h"
#include "runtime/core/File.h"
#include "runtime/core/Text.h"

#include <algorithm>
#include <filesystem>

namespace fs = std::filesystem;

namespace waiops::host {
namespace {

/// An entry is the bundle, its key and a checksum. Only files that end so are ever removed.
constexpr std::string_view kExtension = ".waib-cache";

} // namespace

std::string BundleCache::keyOf(std::initializer_list<std::string_view> parts) {
  Sha256 hash;
  for (std::string_view part : parts) {
    hash.add(joinText(part.size(), ":"));
    hash.add(part);
  }
  return hash.finish();
}

std::string BundleCache::pathOf(const std::string &key) const {
  return fs::path(folder) / joinText(key, kExtension);
}

std::optional<std::vector<uint8_t>> BundleCache::find(const std::string &key) const {
  Result<std::vector<uint8_t>> entry = readFile(pathOf(key));
  if (!entry)
    return std::nullopt;
  std::optional<std::span<const uint8_t>> payload = checkedPayload(*entry);
  if (!payload || !asText(*payload).ends_with(key))
    return std::nullopt;
  entry->resize(payload->size() - key.size());
  std::error_code ignored;
  fs::last_write_time(pathOf(key), fs::file_time_type::clock::now(), ignored);
  return std::move(*entry);
}

Status BundleCache::store(const std::string &key, std::span<const uint8_t> bundle) const {
  std::error_code ignored; // Writing then fails, and says why.
  fs::create_directories(folder, ignored);
  std::vector<uint8_t> entry(bundle.begin(), bundle.end());
  entry.insert(entry.end(), key.begin(), key.end());
  appendChecksum(entry);
  WAIOPS_TRY(writeFile(pathOf(key), entry));
  trim();
  return ok();
}

void BundleCache::trim() const {
  Result<std::vector<std::string>> paths = listFolder(folder);
  if (!paths)
    return;
  std::error_code gone; // Another process may be trimming too.
  std::vector<std::pair<fs::file_time_type, std::string>> entries;
  for (const std::string &path : *paths)
    if (path.ends_with(kExtension))
      entries.emplace_back(fs::last_write_time(path, gone), path);
  std::ranges::sort(entries, std::greater());
  uint64_t keptBytes = 0;
  for (const auto &[used, path] : entries) {
    uint64_t size = fs::file_size(path, gone);
    bool isNewest = keptBytes == 0;
    keptBytes += gone ? 0 : size;
    if (keptBytes > limitBytes && !isNewest)
      fs::remove(path, gone);
  }
}

} // namespace waiops::host
