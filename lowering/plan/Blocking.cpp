#include "lowering/plan/Blocking.h"

#include "lowering/plan/Winograd.h"

#include <numeric>

namespace waiops::lowering {
namespace {

/// What a block may keep in the second-level cache, beside the weights that stream through it.
constexpr int64_t kCacheBytes = 256 << 10;
/// Winograd's weights are large, so each that is fetched should meet this many cells.
constexpr int64_t kLeastCells = 18;

bool hasQuads(InstructionSet instructions) { return instructions >= InstructionSet::Avx512Vnni; }

bool isLanewise(const Contraction &sum, Columns columns) {
  if (sum.span != 1 || sum.start.empty() || columns.phases() != 1)
    return false;
  for (int64_t column = 0; column < columns.channels; ++column)
    if (sum.start[column] != column)
      return false;
  return true;
}

/// The widest tile that adds no padding, with sums in three quarters of the registers.
Block registerTile(const Contraction &sum, Columns columns, InstructionSet instructions) {
  int64_t lanes = lanesOf(instructions), accumulators = hasQuads(instructions) ? 24 : 12;
  int64_t width = sum.hasPhases() ? columns.period : roundUp(columns.liveEnd(), lanes);
  Block block{.fragments = accumulators / 6};
  while (width % (block.fragments * lanes) != 0)
    block.fragments /= 2;
  block.sites = std::min<int64_t>(accumulators / block.fragments, 12);
  // Few products are not worth the time that a large tile takes to compile.
  if (columns.liveEnd() * sum.span * sum.rows.most() * sum.columns.most() < 256)
    block.sites = 4;
  return block;
}

bool allowsWinograd(const Contraction &sum, Columns columns, int64_t mostSum,
                    InstructionSet instructions) {
  constexpr int64_t kMostWeights = 1 << 22;
  auto fits = [](const Taps &taps) {
    HaloAxis window(taps, 1);
    return window.step == 1 && window.tapStep == 1 && window.extent <= winograd::kTaps;
  };
  // Its products have 16 bits. Beside a dot product of bytes, which is twice as fast, it loses.
  return !hasQuads(instructions) && mostSum <= winograd::kMostSum && fits(sum.rows) &&
         fits(sum.columns) && sum.rows.most() * sum.columns.most() > 1 && sum.start.empty() &&
         sum.depth.period % 16 == 0 &&
         sum.depth.count() * columns.count() * sum.planes() <= kMostWeights;
}

/// By the vector instructions that each method issues for a site.
bool winogradPays(const Blocking &direct) {
  constexpr double kInputTransform = 10, kProductTransform = 16, kPerStep = 2, kMargin = 1.2;
  const Contraction &sum = direct.sum;
  HaloAxis rows(sum.rows, 1), columns(sum.columns, 1);
  auto points = [](const HaloAxis &window, const Taps &taps, int64_t phase) {
    return winograd::endPoint(window.offset[phase], taps.count[phase]) -
           winograd::firstPoint(window.offset[phase]);
  };
  auto total = [&](auto function) {
    std::vector<int64_t> values = direct.byUnit(function);
    return double(std::reduce(values.begin(), values.end()) * direct.block.fragments);
  };
  double taps =
      total([&](int64_t r, int64_t c) { return sum.rows.count[r] * sum.columns.count[c]; });
  double products = total([&](int64_t r, int64_t c) {
    return points(rows, sum.rows, r) * points(columns, sum.columns, c);
  });
  double depth = double(sum.depth.count());
  double transforms = kInputTransform * depth / double(2 * direct.lanes) +
                      kProductTransform * double(direct.units * direct.block.fragments);
  return kMargin *
             (products / (winograd::kCell * winograd::kCell) * depth / 2 * kPerStep + transforms) <
         taps * double(direct.steps) * kPerStep;
}

} // namespace

int64_t lanesOf(InstructionSet instructions) {
  return instructions == InstructionSet::Avx512Vnni ? 16
         : instructions == InstructionSet::Avx2     ? 8
                                                    : 4;
}

int64_t runOf(Columns columns, InstructionSet instructions) {
  return std::min({paddedChannels(columns.channels), 2 * lanesOf(instructions), int64_t(16)});
}

Blocking::Blocking(const Contraction &sum, Columns columns, const Block &block,
                   const Machine &machine)
    : sum(sum), columns(columns), block(block), instructions(machine.target.instructions),
      lanes(lanesOf(instructions)),
      limbBytes(instructions == InstructionSet::NeonDot ||
                        (hasQuads(instructions) && block.method == Block::Direct)
                    ? 1
                    : 2),
      units(ceilDivide(columns.liveEnd(), unitColumns())), unitStart(units, 0),
      loaderLanes(
          std::min<int64_t>(sum.depth.period, lanes == 16 && sum.depth.period % 32 == 0 ? 32 : 16)),
      epilogueLanes(std::min(runOf(columns, instructions), unitColumns())),
      haloRows(sum.rows, siteRows()), haloColumns(sum.columns, siteColumns()) {
  int64_t depth = isWinograd() ? sum.depth.count() : sum.span;
  for (int64_t unit = 0; unit < units && !sum.start.empty(); ++unit) {
    auto first = sum.start.begin() + unit * unitColumns();
    auto [lo, hi] =
        std::minmax_element(first, first + std::min(unitColumns(), sum.start.end() - first));
    unitStart[unit] = *lo / stepDepth() * stepDepth();
    depth = std::max(depth, *hi + sum.span - unitStart[unit]);
  }
  if (block.method == Block::Lanewise)
    depth = unitColumns();
  else
    steps = roundUp(ceilDivide(depth, stepDepth()), block.unroll);

  int64_t reach = std::ranges::max(unitStart) + std::max(depth, steps * stepDepth());
  haloLimbBytes = roundUp(std::max(sum.depth.count(), reach) * limbBytes, 4);
  if (isWinograd()) {
    haloRows.extent = siteRows() + winograd::kTaps - 1;
    haloColumns.extent = siteColumns() + winograd::kTaps - 1;
    haloLimbBytes = loaderLanes * limbBytes;
  }
  // A stride of many lines would crowd the pixels into a few of the cache's sets.
  haloPixelBytes = haloLimbBytes * sum.activation.bytes;
  haloPixelBytes += haloPixelBytes % 256 == 0 ? 64 : 0;
}

int64_t Blocking::cellSide() const { return isWinograd() ? winograd::kCell : 1; }

Block chooseBlock(const Contraction &sum, Columns columns, int64_t mostSum,
                  const Machine &machine) {
  InstructionSet instructions = machine.target.instructions;
  Block block = registerTile(sum, columns, instructions);
  if (isLanewise(sum, columns))
    block.method = Block::Lanewise;

  Blocking least(sum, columns, block, machine);
  if (allowsWinograd(sum, columns, mostSum, instructions) &&
      (machine.mode == Mode::Tiled || winogradPays(least))) {
    int64_t groupBytes = winograd::kPoints * winograd::kPoints * block.sites * 2 *
                         sum.depth.count() * sum.activation.bytes;
    block.method = Block::Winograd;
    block.down = std::max(std::min(kCacheBytes / groupBytes, 24 / block.sites),
                          ceilDivide(kLeastCells, block.sites));
    block.unroll = sum.depth.count() >= 32 ? 8 : 1;
    return block;
  }

  block.unroll = least.steps >= 16 && least.steps % 4 == 0 ? 4 : 1;
  block.down = sum.weightsByRow != 0 ? 1 : sum.rows.most() > 1 ? 8 : 2;
  block.across = 48 / block.sites;
  auto haloBytes = [&] {
    Blocking blocking(sum, columns, block, machine);
    return blocking.haloRows.extent * blocking.haloColumns.extent * blocking.haloPixelBytes;
  };
  while (block.down * block.across > 1 && haloBytes() > kCacheBytes / 2)
    (block.down > block.across ? block.down : block.across) /= 2;
  return block;
}

} // namespace waiops::lowering
