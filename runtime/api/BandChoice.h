// How many bands a decode takes, or why no count will do. Internal.
#pragma once

#include "runtime/core/Bands.h"

#include <functional>

namespace waiops {

struct BandTrial {
  Failure tooLarge; ///< Why the decode cannot run whole.
  std::optional<uint64_t> cap;
  /// The whole decode's working memory, unless it passes the variant's limits.
  std::optional<uint64_t> wholeBytes;
  /// The same for a band.
  std::function<std::optional<uint64_t>(const Bands &)> peakBytes;
  /// Makes the executor ready for a band.
  std::function<Status(const Bands &)> prepare;
};

/// As few bands as the trial allows, with the executor ready for them.
Result<Bands> chooseBands(const fb::SignatureT &signature, const DecodeShapes &whole,
                          std::span<const int64_t> scalars, const BandTrial &trial);

} // namespace waiops
