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

/// A tensor of signed elements, laid out as kernels hold it.
struct Pixels {
  const void *first;
  unsigned bytes;
  Shape shape;
  int64_t pitch; ///< The elements from pixel to pixel. Those past the channels are junk.
};

/// As encodeElements(), into pixels that are `pitch` apart or, with 0, into dense (C, H, W). It
/// gives the position of the first element outside `check`.
std::optional<size_t> encodePixels(const Pixels &from, std::optional<ValueRange> check,
                                   Encoding encoding, void *to, int64_t pitch,
                                   const Crew &crew = {});

/// The least and the greatest of `count` encoded elements, which is at least 1.
ValueRange measureElements(const void *from, Encoding encoding, size_t count);

} // namespace waiops
