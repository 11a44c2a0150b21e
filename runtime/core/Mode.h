// Which forms a compilation may use. The bits of a result are the same in all. Internal.
#pragma once

#include <optional>
#include <string_view>
#include <utility>

namespace waiops {

enum class Mode {
  Default, ///< Everything on.
  Wide,    ///< Every sum in 64 bits, with no limbs and no guards.
  Untiled, ///< No tiled form.
  Tiled,   ///< A tiled form wherever one is legal, however small the layer.
  Acc32,   ///< Loaded at acc32; no 64-bit type, word-pair sum or guard.
};

inline constexpr std::pair<Mode, std::string_view> kModes[] = {
    {Mode::Default, "default"}, {Mode::Wide, "wide"},   {Mode::Untiled, "untiled"},
    {Mode::Tiled, "tiled"},     {Mode::Acc32, "acc32"},
};

constexpr std::string_view nameOf(Mode mode) { return kModes[static_cast<int>(mode)].second; }

constexpr std::optional<Mode> modeNamed(std::string_view name) {
  for (auto [mode, known] : kModes)
    if (known == name)
      return mode;
  return std::nullopt;
}

} // namespace waiops
