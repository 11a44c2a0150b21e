// How wide a graph's values may be (SPEC §3). Internal.
#pragma once

#include <string_view>

namespace waiops {

/// Narrowest first.
enum class Profile { Acc32, Acc64 };

constexpr std::string_view nameOf(Profile profile) {
  return profile == Profile::Acc32 ? "acc32" : "acc64";
}

} // namespace waiops
