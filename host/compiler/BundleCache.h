// Compiled bundles on disk, found by everything that went into them. Internal.
#pragma once

#include "runtime/core/CacheFolder.h"

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace waiops::host {

class BundleCache {
public:
  explicit BundleCache(std::string folder, CacheFolder::Limits limits = {})
      : folder(std::move(folder), limits) {}

  /// A hash of the parts that also tells where each ends.
  static std::string keyOf(std::initializer_list<std::string_view> parts);

  std::string pathOf(const std::string &key) const;
  /// Nothing for an entry that is absent, unreadable or damaged.
  std::optional<std::vector<uint8_t>> find(const std::string &key) const;
  Status store(const std::string &key, std::span<const uint8_t> bundle) const;

private:
  CacheFolder folder;
};

} // namespace waiops::host
