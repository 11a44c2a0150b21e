// Builds messages from strings and integers. Internal.
#pragma once

#include <concepts>
#include <string>
#include <string_view>

namespace waiops {
namespace detail {

inline void appendPart(std::string &text, std::string_view part) { text += part; }
template <std::integral T> void appendPart(std::string &text, T part) {
  text += std::to_string(part);
}

} // namespace detail

template <class... Parts> std::string joinText(const Parts &...parts) {
  std::string text;
  (detail::appendPart(text, parts), ...);
  return text;
}

} // namespace waiops
