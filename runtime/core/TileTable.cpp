#include "runtime/core/TileTable.h"

#include "runtime/core/JsonLimits.h"

#include <boost/json.hpp>

namespace waiops {
namespace {

namespace json = boost::json;

constexpr std::string_view kFormat = "waiops-tiles/1", kMarker = " {\"machine\":";

std::string toJson(const TunedTile &entry) {
  return json::serialize(json::object{{"machine", entry.machine},
                                      {"layer", entry.layer},
                                      {"sites", entry.sites},
                                      {"tile", entry.tile}});
}

std::optional<TunedTile> entryOf(const json::value &value) {
  const json::object *object = value.if_object();
  auto text = [&](std::string_view key) {
    const json::value *found = object ? object->if_contains(key) : nullptr;
    return found && found->is_string() ? std::string(found->get_string()) : std::string();
  };
  const json::value *sites = object ? object->if_contains("sites") : nullptr;
  TunedTile entry{text("machine"), text("layer"),
                  sites && sites->is_int64() ? sites->get_int64() : 0, text("tile")};
  if (entry.machine.empty() || entry.layer.empty() || entry.tile.empty() || entry.sites < 1 ||
      entry.sites > UINT32_MAX)
    return std::nullopt;
  return entry;
}

} // namespace

Result<std::vector<TunedTile>> parseTileTable(std::string_view text) {
  std::vector<TunedTile> table;
  if (text.empty())
    return table;
  if (Status size = checkJsonValues(text); !size)
    return Failure{Code::File, "the tile table " + size.failure().message};
  boost::system::error_code error;
  json::value root = json::parse(text, error);
  if (error)
    return Failure{Code::File, "the tile table is not JSON: " + error.message()};
  const json::object *object = root.if_object();
  const json::value *format = object ? object->if_contains("format") : nullptr;
  const json::value *tiles = object ? object->if_contains("tiles") : nullptr;
  if (!format || *format != json::value(kFormat) || !tiles || !tiles->is_array())
    return Failure{Code::File,
                   R"(the tile table needs "format": "waiops-tiles/1" and a list of "tiles")"};
  for (const json::value &value : tiles->get_array()) {
    std::optional<TunedTile> entry = entryOf(value);
    if (!entry)
      return Failure{
          Code::File,
          "entry " + std::to_string(table.size()) +
              " of the tile table needs a machine, a layer, a count of sites and a tile"};
    table.push_back(*entry);
  }
  return table;
}

std::string toJson(const std::vector<TunedTile> &table) {
  std::string text = R"({"format": ")" + std::string(kFormat) + R"(", "tiles": [)";
  for (const TunedTile &entry : table)
    text += (&entry == table.data() ? "\n  " : ",\n  ") + toJson(entry);
  return text + "\n]}\n";
}

std::string withTile(std::string_view name, const TunedTile &entry) {
  return std::string(name) + " " + toJson(entry);
}

std::optional<TunedTile> tileIn(std::string_view name) {
  size_t start = name.rfind(kMarker);
  boost::system::error_code error;
  return start == std::string_view::npos || !checkJsonValues(name.substr(start))
             ? std::nullopt
             : entryOf(json::parse(name.substr(start), error));
}

} // namespace waiops
