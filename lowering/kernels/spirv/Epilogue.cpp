#include "lowering/kernels/spirv/Epilogue.h"

#include <numeric>

namespace waiops::lowering::spirv {

Epilogue::Epilogue(Arguments &arguments, ir::KernelOp kernel, const Tiling &tiling,
                   Product &product, Word unit)
    : arguments(arguments), e(arguments.e), kernel(kernel), tiling(tiling), product(product) {
  int64_t lanes = runLanes();
  int64_t covered = tiling.blocks() * tiling.blockUnits() * tiling.unitColumns();
  Word first = unit * tiling.unitColumns() + product.firstColumn();
  if (tiling.finishesByPixel()) {
    for (Pixel pixel : ownPixels())
      runs.emplace_back(arguments, kernel.getBody(), tiling.columns, tiling.columns.period,
                        pixel.column, tiling.columns.count());
    return;
  }
  for (int64_t offset = 0; offset < std::min(tiling.threadColumns(), tiling.columns.count());
       offset += lanes)
    runs.emplace_back(arguments, kernel.getBody(), tiling.columns, lanes, first + offset, covered);
}

/// Of the results of one row of sites, those that this thread finishes if neighbours in the team
/// take neighbours in memory.
llvm::SmallVector<Epilogue::Pixel> Epilogue::ownPixels() {
  const Columns &columns = tiling.columns;
  int64_t width = tiling.team.sites * columns.across;
  llvm::SmallVector<Pixel> pixels;
  for (int64_t down = 0; down < columns.down; ++down)
    for (int64_t first = 0; first < width; first += tiling.team.threads) {
      Word x = product.member + first, exists = e.truth(true);
      if (first + tiling.team.threads > width) {
        exists = e.below(x, e.word(width));
        x = e.unsignedMin(x, e.word(width - 1));
      }
      pixels.push_back({x / columns.across,
                        (x % columns.across + down * columns.across) * columns.period, exists});
    }
  return pixels;
}

void Epilogue::finishByPixel(Corner corner, Word row, llvm::ArrayRef<Word> sums) {
  product.share(sums);
  for (auto [run, pixel] : llvm::zip(runs, ownPixels())) {
    Position at = positionOf(run, corner, row, pixel.site);
    llvm::SmallVector<Lanes> given{{at.row}, {at.column}};
    for (int64_t accumulator = 0; accumulator < tiling.sum.accumulators(); ++accumulator) {
      given.emplace_back();
      for (int64_t lane = 0; lane < tiling.columns.period; ++lane)
        given.back().push_back(product.shared(pixel.site, accumulator, pixel.column + lane));
    }
    run.evaluate(given, at.inside & pixel.exists);
  }
}

/// A run lies in one phase, and in one stored pixel, which a period can be longer than.
int64_t Epilogue::runLanes() const {
  return std::gcd(tiling.threadColumns(), paddedChannels(tiling.columns.channels));
}

/// Where a run's results for a site go, held inside the plane.
Epilogue::Position Epilogue::positionOf(const Run &run, Corner corner, Word row, Word site) {
  const Columns &columns = tiling.columns;
  Word phase = columns.phases() == 1 ? e.word(0) : run.phase();
  Word y = (corner.row + row) * columns.down + phase / columns.across;
  Word x = (corner.column + site) * columns.across + phase % columns.across;
  Word height =
      e.unsignedMin(arguments.endRow() * columns.down, arguments.size(kernel.getHeight()));
  Word width = arguments.size(kernel.getWidth());
  Word inside = e.below(y, height) & e.below(x, width);
  if (!run.reads())
    return {y, x, inside};
  return {e.unsignedMin(y, height - 1), e.unsignedMin(x, width - 1), inside};
}

void Epilogue::prefetch(Corner corner, Word firstRow) {
  for (int64_t row = 0; row < tiling.tile.rows; ++row)
    for (Word site : product.ownSites())
      for (Run &run : runs)
        if (run.reads() && !tiling.finishesByPixel()) {
          Position at = positionOf(run, corner, firstRow + row, site);
          run.fetch(at.row, at.column);
        }
}

void Epilogue::finish(Corner corner, Word firstRow, llvm::ArrayRef<Variable> sums) {
  auto lanes = size_t(runLanes());
  size_t perRow = sums.size() / tiling.tile.rows;
  for (int64_t row = 0; row < tiling.tile.rows; ++row) {
    auto held = llvm::map_to_vector(sums.slice(row * perRow, perRow),
                                    [](Variable variable) { return variable.get(); });
    if (tiling.finishesByPixel()) {
      finishByPixel(corner, firstRow + row, held);
      continue;
    }
    product.drain(held, [&](Word site, llvm::ArrayRef<Lanes> own) {
      for (auto [index, run] : llvm::enumerate(runs)) {
        Position at = positionOf(run, corner, firstRow + row, site);
        llvm::SmallVector<Lanes> given{{at.row}, {at.column}};
        for (llvm::ArrayRef<Word> accumulator : own)
          given.emplace_back(accumulator.slice(index * lanes, lanes));
        run.evaluate(given, at.inside);
      }
    });
  }
}

} // namespace waiops::lowering::spirv
