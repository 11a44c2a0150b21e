// The tile loop, for every inner product.
//
// A *streaming* workgroup makes one tile. It puts the tile's halo in shared memory, and each team
// streams its unit's weights past it. A *persistent* workgroup keeps the weights in registers, and
// streams tiles past them.

#include "lowering/kernels/spirv/Epilogue.h"
#include "lowering/kernels/spirv/Halo.h"
#include "lowering/kernels/spirv/Kernels.h"
#include "lowering/kernels/spirv/Product.h"
#include "lowering/plan/Attributes.h"

#include <set>

namespace waiops::lowering::spirv {
namespace {

/// Columns of taps beyond this many are a loop, to keep the code small.
constexpr int64_t kMostUnrolledTaps = 5;

Emitter::Interface interfaceOf(const Tiling &tiling) {
  return {.threads = tiling.threads(),
          .sharedQuads = tiling.sharedQuads(),
          .matrix = tiling.machine.hasMatrices() ? tiling.machine.target.matrix : std::nullopt,
          .packedDot = tiling.machine.target.packedDot && !tiling.machine.emulatesMatrices()};
}

class TiledKernel {
public:
  TiledKernel(ir::KernelOp kernel, const Machine &machine)
      : kernel(kernel), tiling(tilingOf(kernel, machine)), sum(tiling.sum), tile(tiling.tile),
        arguments(kernel, interfaceOf(tiling),
                  [&](mlir::Value buffer) {
                    return buffer == kernel.getPacked()
                               ? machine.hasMatrices() && tile.persistent == 0
                               : tile.persistent != 0;
                  }),
        e(arguments.e), product((machine.hasMatrices() ? matrixProduct : threadProduct)(
                            arguments, tiling, kernel.getPacked())) {}

  Result<EmittedKernel> emit() {
    thread = product->team * tiling.team.threads + product->member;
    block = e.workgroup() % tiling.blocks();
    Word siteColumns = ceilDivide(arguments.size(kernel.getWidth()), tiling.columns.across);
    tilesAcross = ceilDivide(siteColumns, tiling.team.sites);
    Word first = e.workgroup() / tiling.blocks();
    Corner corner{arguments.firstRow() + first / tilesAcross * tiling.siteRows(),
                  first % tilesAcross * tiling.team.sites};
    e.when(e.below(corner.row, arguments.endRow()), [&] {
      if (tile.persistent != 0)
        persist(corner);
      else
        stream(corner);
    });
    WAIOPS_ASSIGN(std::vector<uint32_t> code, e.finish());
    auto subgroupSize = uint32_t(tiling.machine.hasMatrices() ? tiling.team.threads : 0);
    return EmittedKernel{arguments.layout, std::move(code), std::move(arguments.pool),
                         subgroupSize};
  }

private:
  /// The columns that this team is making.
  struct Unit {
    Word number;  ///< May be past the last, in which case the rest describes the last.
    Word weights; ///< Its first quad of packed weights.
    Word rowTaps, columnTaps;
    Word firstRow, firstColumn, firstQuad; ///< Of its first tap, in the halo.
  };
  /// [row][accumulator][fragment].
  using Sums = llvm::SmallVector<Variable>;

  void stream(Corner corner) {
    Word firstQuad = arguments.constant(tiling.blockStart, block);
    prefetchWeights(e.word(0), corner);
    stageTables();
    if (tile.stages == 1) {
      Halo(arguments, kernel, tiling, thread, firstQuad).copy(corner, [] {});
      e.workgroupBarrier();
    }
    e.loop(e.word(tile.passes * tile.rounds), [&](Word turn) {
      Unit unit = unitOf(turn / tile.rounds, corner);
      Word row = firstRowOf(turn % tile.rounds);
      Sums sums = zeroSums();
      e.loop(e.word(tile.stages), [&](Word stage) {
        if (tile.stages > 1) {
          Halo(arguments, kernel, tiling, thread, firstQuad + stage * tiling.stageQuads())
              .copy(corner, [&] { e.workgroupBarrier(); });
          e.workgroupBarrier();
        }
        if (tile.rolled != 0)
          multiplyRolled(unit, stage, row, sums);
        else
          multiplyStage(unit, stage, row, sums);
      });
      if (tile.passes * tile.rounds > 1)
        prefetchWeights((turn + 1) / tile.rounds, corner);
      Epilogue epilogue(arguments, kernel, tiling, *product, unit.number);
      epilogue.prefetch(corner, row);
      epilogue.finish(corner, row, sums);
    });
  }

  void persist(Corner first) {
    Halo halo(arguments, kernel, tiling, thread, arguments.constant(tiling.blockStart, block));
    auto fetched =
        llvm::map_to_vector(halo.fetch(first), [&](Word word) { return e.variable(word); });
    Unit unit = unitOf(e.word(0), first);
    stageTables();
    Words weights = product->takeAll(unit.weights, tiling.unitFragments());
    Epilogue epilogue(arguments, kernel, tiling, *product, unit.number);
    if (tiling.scratchInHalo())
      e.workgroupBarrier();

    Word stride = e.workgroups() / tiling.blocks();
    Word tiles =
        ceilDivide(arguments.endRow() - arguments.firstRow(), tiling.siteRows()) * tilesAcross;
    Corner leap{stride / tilesAcross * tiling.siteRows(), stride % tilesAcross * tiling.team.sites};
    Variable row = e.variable(first.row), column = e.variable(first.column),
             buffer = e.variable(e.word(0));
    e.loop(e.workgroup() / tiling.blocks(), tiles, stride, [&](Word) {
      Corner corner{row.get(), column.get()}, next = advance(corner, leap);
      row.set(next.row);
      column.set(next.column);
      // With two buffers in turn, one barrier a tile is enough. It also pins the prefetch.
      Word base = tiling.haloBuffers() == 1 ? e.word(0) : buffer.get();
      buffer.set(e.word(tiling.haloQuads()) - base);
      if (tiling.haloBuffers() == 1)
        e.workgroupBarrier();
      halo.commit(corner, llvm::map_to_vector(fetched, [](Variable word) { return word.get(); }),
                  base);
      e.subgroupBarrier(); // lets the prefetch use the registers just emptied
      for (auto [variable, word] : llvm::zip(fetched, halo.fetch(next)))
        variable.set(word);
      if (tile.rounds == 1)
        epilogue.prefetch(corner, firstRowOf(e.word(0)));
      e.workgroupBarrier();

      e.loop(e.word(tile.rounds), [&](Word round) {
        Word firstRow = firstRowOf(round);
        epilogue.prefetch(corner, firstRow);
        Sums sums = zeroSums();
        multiplySteps(unit, base, firstRow, e.word(0), tiling.unitSteps, weights, sums);
        epilogue.finish(corner, firstRow, sums);
      });
    });
  }

  Corner advance(Corner corner, Corner leap) {
    Word column = corner.column + leap.column, width = tilesAcross * tiling.team.sites;
    Word sameRow = e.below(column, width);
    Word carry = e.select(sameRow, e.word(0), e.word(tiling.siteRows()));
    return {corner.row + leap.row + carry, e.select(sameRow, column, column - width)};
  }

  void prefetchWeights(Word pass, Corner corner) {
    if (tile.rolled == 0)
      product->prefetch(unitOf(pass, corner).weights, tiling.fetchFragments());
  }

  void stageTables() {
    arguments.stageTables(kernel.getBody(), thread, tiling.threads(), tiling.machine.target.int8);
  }

  Word firstRowOf(Word round) {
    Word down = tile.down == 1 ? e.word(0) : product->team / tile.across;
    return (down * tile.rounds + round) * tile.rows;
  }

  Unit unitOf(Word pass, Corner corner) {
    Unit unit;
    unit.number = block * tiling.blockUnits() + pass * tile.across + product->team % tile.across;
    Word safe = e.unsignedMin(unit.number, e.word(tiling.units - 1));
    unit.weights = safe * tiling.unitQuads();
    if (sum.weightsByRow != 0)
      unit.weights = unit.weights + corner.row * (tiling.units * tiling.unitQuads());

    Word phase =
        sum.hasPhases() ? safe / (tiling.columns.period / tiling.unitColumns()) : e.word(0);
    Word down = phase / sum.columns.phases(), across = phase % sum.columns.phases();
    unit.rowTaps = pick(sum.rows.count, down);
    unit.columnTaps = pick(sum.columns.count, across);
    unit.firstRow = pick(tiling.haloRows.offset, down);
    unit.firstColumn = pick(tiling.haloColumns.offset, across);
    std::vector<int64_t> inBlock;
    for (auto [index, start] : llvm::enumerate(tiling.unitStart))
      inBlock.push_back(start - tiling.blockStart[index / tiling.blockUnits()]);
    unit.firstQuad = pick(inBlock, safe);
    return unit;
  }

  /// An entry of a list, without a load where the list is evenly spaced.
  Word pick(llvm::ArrayRef<int64_t> list, Word index) {
    int64_t spacing = list.size() > 1 ? list[1] - list[0] : 0;
    for (auto [position, value] : llvm::enumerate(list))
      if (value != list[0] + spacing * int64_t(position))
        return arguments.constant(list, index);
    return index * spacing + list[0];
  }

  Sums zeroSums() {
    Sums sums;
    for (int64_t index = 0; index < tile.rows * sum.accumulators() * tile.fragments; ++index)
      sums.push_back(e.variable(product->zero()));
    return sums;
  }

  /// Streams the weights of one stage past the halo.
  void multiplyStage(const Unit &unit, Word stage, Word row, const Sums &sums) {
    int64_t steps = tiling.unitSteps / tile.stages, taps = sum.columns.most();
    int64_t columnQuads = tiling.tapColumnFragments() * tiling.team.fragmentQuads();
    Word lastFetch =
        e.word(tiling.unitQuads() - tiling.fetchFragments() * tiling.team.fragmentQuads());
    bool unrolled = taps <= kMostUnrolledTaps && tiling.machine.hasMatrices() &&
                    !tiling.machine.emulatesMatrices();
    // Columns of taps are numbered through the whole unit.
    auto take = [&](Word column, Word next, int64_t fragments) {
      return product->take(unit.weights + column * columnQuads, fragments,
                           unit.weights + e.unsignedMin(next * columnQuads, lastFetch));
    };
    if (tile.batch != 0)
      return e.loop(e.word(0), e.word(steps), e.word(tile.batch), [&](Word step) {
        Word column = (stage * steps + step) * taps;
        Words weights = take(column, column + tile.batch * taps, tiling.fetchFragments());
        multiplySteps(unit, e.word(0), row, step, tile.batch, weights, sums);
      });

    auto multiplyTaps = [&](int64_t rowTaps, Word columnTaps) {
      e.loop(e.word(steps), [&](Word step) {
        Word first = (stage * steps + step) * taps;
        auto multiplyOne = [&](Word tap) {
          Word next = first + e.select(e.below(tap + 1, columnTaps), tap + 1, e.word(taps));
          Words weights = take(first + tap, next, rowTaps * tiling.tapFragments());
          multiplyColumn(unit, e.word(0), row, step, tap, weights, sums);
        };
        if (!unrolled)
          return e.loop(columnTaps, multiplyOne);
        for (int64_t tap = 0; tap < columnTaps.constant(); ++tap)
          multiplyOne(e.word(tap));
      });
    };
    // Along an axis, phases differ by at most one tap. So this makes at most four copies of the
    // loop.
    auto forEachCount = [&](const Taps &axis, Word own, llvm::function_ref<void(int64_t)> body) {
      for (int64_t count : std::set(axis.count.begin(), axis.count.end()))
        e.when(e.truth(count > 0) & e.equal(own, e.word(count)), [&] { body(count); });
    };
    forEachCount(sum.rows, unit.rowTaps, [&](int64_t rowTaps) {
      if (!unrolled)
        return multiplyTaps(rowTaps, unit.columnTaps);
      forEachCount(sum.columns, unit.columnTaps,
                   [&](int64_t count) { multiplyTaps(rowTaps, e.word(count)); });
    });
  }

  /// As `multiplyStage`, spelling out the product of only one tap and one pair of limbs. The
  /// accumulators take turns at the front of `sums`.
  void multiplyRolled(const Unit &unit, Word stage, Word row, const Sums &sums) {
    int64_t steps = tiling.unitSteps / tile.stages;
    e.loop(e.word(sum.accumulators()), [&](Word accumulator) {
      Word term = accumulator / sum.powers(), power = accumulator % sum.powers();
      Word firstLimb = power - e.unsignedMin(power, e.word(sum.weightLimbs - 1));
      Word endLimb = e.unsignedMin(power, e.word(sum.activation.bytes - 1)) + 1;
      Word taps = unit.columnTaps * unit.rowTaps;
      e.loop((endLimb - firstLimb) * taps * steps, [&](Word index) {
        Word tap = index % taps, step = index / taps % steps,
             limb = firstLimb + index / taps / steps;
        Word tapRow = tap % unit.rowTaps, tapColumn = tap / unit.rowTaps;
        Word inUnit =
            ((stage * steps + step) * sum.columns.most() + tapColumn) * sum.rows.most() + tapRow;
        Word plane = inUnit * sum.planes() + term * sum.weightLimbs + (power - limb);
        Words weights = product->takeAll(
            unit.weights + plane * (tile.fragments * tiling.team.fragmentQuads()), tile.fragments);
        Word first = haloQuadOf(unit, row, step, tapColumn) + limb * tiling.stageQuads() +
                     tapRow * (tiling.haloRows.tapStep * tiling.rowQuads());
        for (int64_t site = 0; site < tile.rows; ++site) {
          Word activations =
              product->activations(first + site * tiling.haloRows.step * tiling.rowQuads());
          for (auto [fragment, each] : llvm::enumerate(weights)) {
            Variable into = sums[site * sum.accumulators() * tile.fragments + fragment];
            into.set(product->multiplyAdd(activations, each, into.get()));
          }
        }
      });
      auto held = llvm::map_to_vector(sums, [](Variable each) { return each.get(); });
      size_t perRow = sums.size() / tile.rows;
      for (size_t index = 0; index < sums.size() && sum.accumulators() > 1; ++index)
        sums[index].set(held[index - index % perRow + (index + tile.fragments) % perRow]);
    });
  }

  /// Where the first row of taps starts in the halo, for one step and one column of taps.
  Word haloQuadOf(const Unit &unit, Word row, Word step, Word tap) {
    return unit.firstQuad + step * tiling.team.depthQuads() +
           Halo::quadOf(tiling, row * tiling.haloRows.step + unit.firstRow,
                        tap * tiling.haloColumns.tapStep + unit.firstColumn);
  }

  /// Several steps, whose weights are all at hand.
  void multiplySteps(const Unit &unit, Word base, Word row, Word firstStep, int64_t steps,
                     llvm::ArrayRef<Word> weights, const Sums &sums) {
    int64_t taps = sum.columns.most(), each = tiling.tapColumnFragments();
    for (int64_t index = 0; index < steps * taps; ++index)
      multiplyColumn(unit, base, row, firstStep + index / taps, e.word(index % taps),
                     weights.slice(index * each, each), sums);
  }

  /// One step of one column of taps, whose weights are [tap row][plane][fragment]. A row of the
  /// halo is loaded once, and serves every row of sites that it lies under.
  void multiplyColumn(const Unit &unit, Word base, Word row, Word step, Word tap,
                      llvm::ArrayRef<Word> weights, const Sums &sums) {
    const HaloAxis &rows = tiling.haloRows;
    std::map<int64_t, llvm::SmallVector<std::pair<int64_t, int64_t>>> uses;
    for (int64_t site = 0; site < tile.rows; ++site)
      for (int64_t tapRow = 0; tapRow < int64_t(weights.size()) / tiling.tapFragments(); ++tapRow)
        uses[site * rows.step + tapRow * rows.tapStep].push_back({site, tapRow});

    Word first = base + haloQuadOf(unit, row, step, tap);
    for (auto &[haloRow, users] : uses)
      for (int64_t limb = 0; limb < sum.activation.bytes; ++limb) {
        Word activations = product->activations(
            first + (haloRow * tiling.rowQuads() + limb * tiling.stageQuads()));
        for (auto [site, tapRow] : users)
          for (int64_t index = 0; index < tiling.tapFragments(); ++index) {
            int64_t plane = index / tile.fragments;
            int64_t accumulator =
                plane / sum.weightLimbs * sum.powers() + plane % sum.weightLimbs + limb;
            Variable into = sums[(site * sum.accumulators() + accumulator) * tile.fragments +
                                 index % tile.fragments];
            into.set(product->multiplyAdd(
                activations, weights[tapRow * tiling.tapFragments() + index], into.get()));
          }
      }
  }

  ir::KernelOp kernel;
  Tiling tiling;
  const Contraction &sum;
  const Tile &tile;
  Arguments arguments;
  Emitter &e;
  std::unique_ptr<Product> product;
  Word thread, block, tilesAcross;
};

} // namespace

Result<EmittedKernel> emitTiledKernel(ir::KernelOp kernel, const Machine &machine) {
  return TiledKernel(kernel, machine).emit();
}

} // namespace waiops::lowering::spirv
