// Elements between the caller's integer types and a port's encoding. Internal.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>

namespace waiops {

struct ElementType {
  unsigned bytes = 8;
  bool isSigned = true;

  bool holds(int64_t lo, int64_t hi) const;
  /// Such as "uint8".
  std::string name() const;
};

/// `value - offset`, as a signed integer of `bytes` bytes.
struct Encoding {
  unsigned bytes = 8;
  int64_t offset = 0;
};

struct StrayElement {
  size_t position;
  std::string value;
};

/// Checks and encodes in one pass, and gives the first element outside `lo..hi` if there is one.
/// It never reads `to`, which may be write-combined memory.
std::optional<StrayElement> encodeElements(const void *from, ElementType type, size_t count,
                                           int64_t lo, int64_t hi, Encoding encoding, void *to);

/// `type` must hold every value.
void decodeElements(const void *from, Encoding encoding, size_t count, ElementType type, void *to);

} // namespace waiops
