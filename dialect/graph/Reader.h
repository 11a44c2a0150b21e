// Steps 1 to 3 of loading (SPEC §5): from a graph file's bytes to a listing. Internal.
#pragma once

#include "dialect/check/Listing.h"
#include "runtime/core/Status.h"

#include <deque>

namespace waiops {

/// Holds the lists of constants that cannot be viewed in the file itself.
using ListStorage = std::deque<std::vector<int64_t>>;

/// The listing's constants are views of `bytes` and of `storage`. What a listing cannot hold, such
/// as an integer past 64 bits or too many operators, is refused here as steps 4 to 6 would.
Result<Listing> readListing(std::string_view bytes, ListStorage &storage);

/// The first clause of step 1.
Status checkFileSize(uint64_t bytes);

inline Failure noMemoryToLoad() {
  return {Code::DeviceLimit, "there is not enough memory to load the graph"};
}

} // namespace waiops
