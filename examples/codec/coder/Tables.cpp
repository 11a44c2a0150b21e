#include "examples/codec/coder/Tables.h"

#include "runtime/core/Text.h"

namespace waiops::codec {
namespace {

constexpr uint32_t kMagic = 0x54494157; // "WAIT"
constexpr uint16_t kVersion = 1;

Failure damaged(std::string_view what) {
  return {Code::File, joinText("the tables are damaged: ", what)};
}

Result<std::vector<Table>> parseTables(ByteReader &reader, size_t count) {
  std::vector<Table> tables(count);
  for (Table &table : tables) {
    table.first = reader.take<int16_t>();
    size_t listed = reader.take<uint16_t>();
    table.starts = {0};
    for (size_t index = 0; index <= listed; ++index) {
      uint32_t frequency = reader.take<uint16_t>();
      if (frequency == 0)
        return damaged(reader.overran() ? "they end early" : "a frequency is 0");
      table.starts.push_back(table.starts.back() + frequency);
    }
    if (table.starts.back() != kFrequencyTotal)
      return damaged(joinText("a total is ", table.starts.back(), ", not ", kFrequencyTotal));
  }
  return tables;
}

} // namespace

Result<Tables> Tables::parse(std::span<const uint8_t> file) {
  ByteReader reader(file);
  if (reader.take<uint32_t>() != kMagic || reader.take<uint16_t>() != kVersion)
    return Failure{Code::File, joinText("it is not a file of tables of version ", kVersion)};
  size_t qualityCount = reader.take<uint16_t>();
  size_t latentCount = reader.take<uint16_t>();
  size_t hyperCount = reader.take<uint16_t>();
  if (qualityCount == 0 || qualityCount > UINT8_MAX || latentCount == 0)
    return damaged("there must be 1 to 255 qualities, and a table");

  Tables tables;
  tables.qualities.resize(qualityCount);
  for (Quality &quality : tables.qualities) {
    quality.step = reader.take<uint16_t>();
    quality.tableShift = reader.take<int16_t>();
    if (quality.step == 0)
      return damaged("a step is 0");
  }
  WAIOPS_ASSIGN(tables.latent, parseTables(reader, latentCount));
  WAIOPS_ASSIGN(tables.hyper, parseTables(reader, hyperCount));
  if (!reader.rest().empty())
    return damaged("bytes follow the last");
  return tables;
}

} // namespace waiops::codec
