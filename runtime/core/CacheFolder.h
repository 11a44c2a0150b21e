// The folder that keeps compiled bundles and a driver's pipelines between runs. Internal.
#pragma once

#include "runtime/core/Status.h"

#include <cstdint>
#include <vector>

namespace waiops {

/// Entries are checksummed and replaced whole, so any number of processes may share a folder, and
/// be killed at any time. Files that are not named as entries are never touched.
class CacheFolder {
public:
  struct Limits {
    uint64_t bytes = uint64_t{1} << 30;
    size_t entries = 4096;
  };

  explicit CacheFolder(std::string folder) : folder(std::move(folder)) {}
  CacheFolder(std::string folder, Limits limits) : folder(std::move(folder)), limits(limits) {}

  static std::string bundleName(std::string_view key);
  static std::string pipelinesName(std::string_view key);
  std::string pathOf(const std::string &name) const;

  /// Nothing for an entry that is absent, unreadable, damaged or longer than `mostBytes`.
  std::optional<std::vector<uint8_t>> find(const std::string &name, uint64_t mostBytes) const;
  /// First removes what killed writers left, and then the entries that were used longest ago,
  /// until the new one is within the limits or alone.
  Status store(const std::string &name, std::vector<uint8_t> bytes) const;

private:
  void makeRoom(const std::string &name, uint64_t bytes) const;

  std::string folder;
  Limits limits;
};

} // namespace waiops
