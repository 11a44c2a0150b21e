#include "lowering/plan/Tiling.h"

#include <charconv>
#include <map>

namespace waiops::lowering {

std::string Tile::text() const {
  std::map<std::string_view, int64_t> defaults;
  Tile().fields([&](std::string_view name, int64_t value) { defaults[name] = value; });
  std::string result;
  Tile(*this).fields([&](std::string_view name, int64_t value) {
    if (result.empty() || value != defaults[name])
      result += (result.empty() ? "" : " ") + std::string(name) + "=" + std::to_string(value);
  });
  return result;
}

std::optional<Tile> Tile::parse(std::string_view text) {
  constexpr int64_t kLargestField = 4096;
  Tile tile;
  while (!text.empty()) {
    std::string_view word = text.substr(0, text.find(' '));
    text.remove_prefix(std::min(text.size(), word.size() + 1));
    bool understood = word.empty();
    tile.fields([&](std::string_view name, int64_t &value) {
      if (!word.starts_with(std::string(name) + "="))
        return;
      int64_t least = value == 0 ? 0 : 1;
      const char *end = word.data() + word.size();
      auto parsed = std::from_chars(word.data() + name.size() + 1, end, value);
      understood =
          parsed.ec == std::errc() && parsed.ptr == end && value >= least && value <= kLargestField;
    });
    if (!understood)
      return std::nullopt;
  }
  return tile;
}

Tiling::Tiling(const Contraction &sum, Columns columns, const Tile &tile, const Machine &machine)
    : sum(sum), columns(columns), tile(tile), machine(machine), team(machine.team()),
      haloRows(sum.rows, siteRows()), haloColumns(sum.columns, team.sites),
      units(ceilDivide(columns.liveEnd(), unitColumns())), unitStart(units, 0),
      blockStart(blocks(), 0) {
  unitSteps = ceilDivide(sum.span, team.depth);
  for (int64_t unit = 0; unit < units && !sum.start.empty(); ++unit) {
    auto first = sum.start.begin() + unit * unitColumns();
    auto [lo, hi] =
        std::minmax_element(first, first + std::min(unitColumns(), sum.start.end() - first));
    unitStart[unit] = *lo / 16;
    unitSteps = std::max(unitSteps, ceilDivide(*hi + sum.span - *lo / 16 * 16, team.depth));
  }
  unitSteps = roundUp(unitSteps, tile.stages);

  int64_t spreadQuads = 0;
  for (int64_t block = 0; block < blocks(); ++block) {
    auto first = unitStart.begin() + block * blockUnits();
    auto [lo, hi] =
        std::minmax_element(first, first + std::min(blockUnits(), unitStart.end() - first));
    blockStart[block] = *lo;
    spreadQuads = std::max(spreadQuads, *hi - *lo);
  }
  stageSteps = unitSteps / tile.stages + ceilDivide(spreadQuads, team.depthQuads());
}

int64_t Tiling::fetchFragments() const {
  if (tile.rolled != 0)
    return tile.fragments;
  return tapColumnFragments() * (tile.batch == 0 ? 1 : tile.batch * sum.columns.most());
}

int64_t Tiling::scratchQuads() const {
  if (!machine.hasMatrices())
    return 0;
  int64_t weights = team.columns * (fetchFragments() * team.depthQuads() + 1);
  int64_t sums = finishesInRegisters() ? 0 : team.sites * sumsQuads();
  return std::max(weights, sums);
}

int64_t Tiling::haloBuffers() const {
  int64_t room = (machine.target.sharedBytes - kTableBytes) / 16;
  int64_t scratch = scratchInHalo() ? 0 : teams() * scratchQuads();
  return tile.persistent != 0 && 2 * haloQuads() + scratch <= room ? 2 : 1;
}

int64_t Tiling::sharedQuads() const {
  int64_t halos = haloBuffers() * haloQuads(), scratch = teams() * scratchQuads();
  return scratchInHalo() ? std::max(halos, scratch) : halos + scratch;
}

std::string Tiling::objection() const {
  bool uniform = sum.rows.isUniform() && sum.columns.isUniform();
  if ((tile.fragments & (tile.fragments - 1)) != 0 || threadColumns() < 4 || threadColumns() > 16)
    return "a thread must finish 4, 8 or 16 columns";
  if (blockUnits() > units)
    return "it has teams for more units than there are";
  if (threads() > machine.target.workgroupInvocations)
    return "it has more threads than a workgroup may";
  if (sum.hasPhases() && columns.period % unitColumns() != 0)
    return "a unit would straddle two phases";
  if (sum.weightsByRow != 0 && (siteRows() != 1 || tile.persistent != 0))
    return "each row has its own weights";
  if (tile.stages > 1 && (tile.rounds > 1 || stageSteps * tile.stages != unitSteps))
    return "stages need one round, and units that read the same depth";
  if (tile.batch != 0 && (!uniform || unitSteps / tile.stages % tile.batch != 0))
    return "a batch must divide a stage, and needs the same taps in every phase";
  if (tile.persistent != 0 &&
      (!machine.hasMatrices() || !uniform || tile.stages > 1 || tile.passes > 1))
    return "weights in registers need matrices, one stage, one pass and the same taps throughout";
  if (tile.rolled != 0 && (tile.batch != 0 || tile.persistent != 0))
    return "a rolled loop has the weights of only one tap";
  // Lavapipe gave wrong sums for such a tile, whose subgroups pass different counts of barriers.
  if (machine.emulatesMatrices() && !uniform && tile.across > 1)
    return "on this driver, teams must have the same taps";
  if (stageQuads() > threads())
    return "a stage has more quads than there are threads to load them";
  if (haloRows.extent > 4096 || haloColumns.extent > 4096 ||
      sharedQuads() * 16 + kTableBytes > machine.target.sharedBytes)
    return "it needs more shared memory than a workgroup may have";
  return {};
}

} // namespace waiops::lowering
