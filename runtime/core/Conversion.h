// Elements between the caller's integer types and a port's encoding. Internal.
#pragma once

#include "runtime/core/Crew.h"
#include "runtime/core/HostView.h"

namespace waiops {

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
std::optional<StrayElement> encodeElements(const HostView &from, int64_t lo, int64_t hi,
                                           Encoding encoding, void *to, const Crew &crew = {});

/// The view's type must hold every value. Nothing between its elements is read or written.
void decodeElements(const void *from, Encoding encoding, const HostView &to, const Crew &crew = {});

/// The least and the greatest of `count` encoded elements, which is at least 1.
ValueRange measureElements(const void *from, Encoding encoding, size_t count);

} // namespace waiops
