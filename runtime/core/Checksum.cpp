#include "runtime/core/Checksum.h"

#include <algorithm>
#include <array>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace waiops {
namespace {

using Checksum = std::array<uint8_t, 8>;

Checksum checksumOf(std::span<const uint8_t> bytes) {
  uint64_t hash = XXH64(bytes.data(), bytes.size(), 0);
  Checksum checksum;
  for (uint8_t &byte : checksum) {
    byte = static_cast<uint8_t>(hash);
    hash >>= 8;
  }
  return checksum;
}

} // namespace

void appendChecksum(std::vector<uint8_t> &bytes) {
  Checksum checksum = checksumOf(bytes);
  bytes.insert(bytes.end(), checksum.begin(), checksum.end());
}

std::optional<std::span<const uint8_t>> checkedPayload(std::span<const uint8_t> bytes) {
  if (bytes.size() < sizeof(Checksum))
    return std::nullopt;
  auto payload = bytes.first(bytes.size() - sizeof(Checksum));
  if (!std::ranges::equal(checksumOf(payload), bytes.last(sizeof(Checksum))))
    return std::nullopt;
  return payload;
}

} // namespace waiops
