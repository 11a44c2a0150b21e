// Compiled bundles on disk, found by everything that went into them. Internal.
#pragma once

#include "runtime/core/Status.h"

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace waiops::host {

/// Entries are replaced whole, so any number of processes may share a folder.
class BundleCache {
public:
  static constexpr uint64_t kDefaultLimitBytes = uint64_t{1} << 30;

  explicit BundleCache(std::string folder, uint64_t limitBytes = kDefaultLimitBytes)
      : folder(std::move(folder)), limitBytes(limitBytes) {}

  /// A hash of the parts that also tells where each ends.
  static std::string keyOf(std::initializer_list<std::string_view> parts);

  std::string pathOf(const std::string &key) const;
  /// Nothing for an entry that is absent, unreadable or damaged.
  std::optional<std::vector<uint8_t>> find(const std::string &key) const;
  /// Then removes the entries that were used longest ago, until the rest are within the limit.
  Status store(const std::string &key, std::span<const uint8_t> bundle) const;

private:
  void trim() const;

  std::string folder;
  uint64_t limitBytes;
};

} // namespace waiops::host
