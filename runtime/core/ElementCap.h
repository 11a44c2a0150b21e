// How far a graph's max_elems can go, and how a shape table marks what depends on it. Internal.
#pragma once

#include <cstdint>
#include <string_view>

namespace waiops {

inline constexpr int64_t kHighestMaxElems = int64_t{1} << 32;

/// Ends the message of each condition that a higher max_elems would ease. Bundles store it. A
/// refusal puts in its place the value that would do, or that none would.
inline constexpr std::string_view kRaiseMaxElems = "; raise max_elems to allow more";

} // namespace waiops
