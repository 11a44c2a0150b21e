// Tiles that were timed on a device: what `waiops tune` writes and the compiler reads. Internal;
// the JSON form is public.
#pragma once

#include "runtime/core/Status.h"

#include <cstdint>
#include <vector>

namespace waiops {

struct TunedTile {
  std::string machine; ///< The inner product and its shape.
  std::string layer;
  int64_t sites = 0; ///< The size at which it was timed.
  std::string tile;

  bool operator==(const TunedTile &) const = default;
};

/// Asks for a bundle in which to time tiles: the first target gets `candidates` variants, and no
/// other is built. In variant k, each layer has its k-th most promising tile for these input sides.
struct Tuning {
  int candidates = 0;
  int64_t height = 1, width = 1;
};

/// Empty text is an empty table.
Result<std::vector<TunedTile>> parseTileTable(std::string_view json);
std::string toJson(const std::vector<TunedTile> &table);

/// In a bundle that is built for tuning, a tiled dispatch's name ends with the entry that it stands
/// for.
std::string withTile(std::string_view name, const TunedTile &entry);
std::optional<TunedTile> tileIn(std::string_view name);

} // namespace waiops
