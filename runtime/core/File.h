// Whole files, read and written. Internal.
#pragma once

#include "runtime/core/Status.h"

#include <cstdint>
#include <limits>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace waiops {

/// Reads a file or a pipe. One longer than `maxBytes` is a Code::File failure.
Result<std::vector<uint8_t>> readFile(const std::string &path,
                                      uint64_t maxBytes = std::numeric_limits<uint64_t>::max());

/// Writes beside `path` and then renames, so that a reader sees the old file or all of the new one.
/// A symbolic link is followed. A pipe or a device is written in place.
Status writeFile(const std::string &path, std::span<const uint8_t> bytes);
Status writeFile(const std::string &path, std::string_view text);

/// As `writeFile`, but takes the place of a link, a pipe or a device too.
Status replaceFile(const std::string &path, std::span<const uint8_t> bytes);
/// Removes `path` if it is the temporary file of a write whose process was killed.
void removeIfAbandoned(const std::string &path);

inline std::string_view asText(std::span<const uint8_t> bytes) {
  return {reinterpret_cast<const char *>(bytes.data()), bytes.size()};
}

inline std::span<const uint8_t> asBytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t *>(text.data()), text.size()};
}

} // namespace waiops
