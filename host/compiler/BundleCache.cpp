#include "host/compiler/BundleCache.h"

#include "runtime/core/Digest.h"
#include "runtime/core/File.h"
#include "runtime/core/Text.h"

namespace waiops::host {

std::string BundleCache::keyOf(std::initializer_list<std::string_view> parts) {
  Sha256 hash;
  for (std::string_view part : parts) {
    hash.add(joinText(part.size(), ":"));
    hash.add(part);
  }
  return hash.finish();
}

std::string BundleCache::pathOf(const std::string &key) const {
  return folder.pathOf(CacheFolder::bundleName(key));
}

// An entry ends with its key, so that one under another's name is not taken for it.
std::optional<std::vector<uint8_t>> BundleCache::find(const std::string &key) const {
  constexpr uint64_t kMostBytes = uint64_t{1} << 31;
  std::optional<std::vector<uint8_t>> entry = folder.find(CacheFolder::bundleName(key), kMostBytes);
  if (!entry || !asText(*entry).ends_with(key))
    return std::nullopt;
  entry->resize(entry->size() - key.size());
  return entry;
}

Status BundleCache::store(const std::string &key, std::span<const uint8_t> bundle) const {
  std::vector<uint8_t> entry(bundle.begin(), bundle.end());
  entry.insert(entry.end(), key.begin(), key.end());
  return folder.store(CacheFolder::bundleName(key), std::move(entry));
}

} // namespace waiops::host
