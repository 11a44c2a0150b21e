#include "lowering/kernels/spirv/Halo.h"

#include <numeric>

namespace waiops::lowering::spirv {

Halo::Halo(Arguments &arguments, ir::KernelOp kernel, const Tiling &tiling, Word thread,
           Word firstQuad)
    : arguments(arguments), e(arguments.e), kernel(kernel), tiling(tiling),
      storage(tiling.sum.activation), pixelsAtOnce(tiling.threads() / tiling.stageQuads()),
      quad(thread % tiling.stageQuads()), pixel(thread / tiling.stageQuads()) {
  storage.bytes = storage.bytes == 3 ? 4 : storage.bytes;
  const Columns &depth = tiling.sum.depth;
  int64_t lanes = std::gcd<int64_t>(16, depth.period);
  int64_t covered =
      (std::ranges::max(tiling.blockStart) + tiling.tile.stages * tiling.stageQuads()) * 16;
  for (int64_t first = 0; first < 16; first += lanes)
    runs.emplace_back(arguments, kernel.getLoader(), depth, lanes, (firstQuad + quad) * 16 + first,
                      covered);

  int64_t inner = std::min(tiling.haloColumns.extent, tiling.team.sites * tiling.haloColumns.step);
  addSlots(0, inner);
  if (inner < tiling.haloColumns.extent)
    addSlots(inner, tiling.haloColumns.extent - inner);
}

/// Covers a strip of the halo with sweeps of as many whole rows as the threads can take.
void Halo::addSlots(int64_t firstColumn, int64_t width) {
  int64_t height = tiling.haloRows.extent;
  int64_t across = std::min(width, pixelsAtOnce), down = pixelsAtOnce / across;
  bool allBusy = across * down * tiling.stageQuads() == tiling.threads();
  Word ownRow = allBusy && down == 1 ? e.word(0) : pixel / across, ownColumn = pixel % across;
  for (int64_t top = 0; top < height; top += down)
    for (int64_t left = 0; left < width; left += across) {
      Word taken = e.truth(true);
      if (!allBusy || top + down > height)
        taken = e.below(ownRow, e.word(std::min(down, height - top)));
      if (left + across > width)
        taken = taken & e.below(ownColumn, e.word(width - left));
      slots.push_back({ownRow + top, ownColumn + (firstColumn + left), taken});
    }
}

Word Halo::quadOf(const Tiling &tiling, Word row, Word column) {
  int64_t step = tiling.haloColumns.step;
  Word place = column % step * tiling.columnsByRemainder() + column / step;
  return place * tiling.pixelQuads() + row * tiling.rowQuads();
}

Halo::Position Halo::locate(Corner corner, const Slot &slot) {
  // A position before the plane wraps to a large one, so one unsigned test serves both edges.
  Word inside = e.truth(true);
  auto along = [&](Word site, const Taps &taps, const HaloAxis &axis, Word inHalo,
                   mlir::Value side) {
    Word wanted = site * taps.step + inHalo * axis.sample + axis.origin,
         extent = arguments.size(side);
    inside = inside & e.below(wanted, extent);
    return e.unsignedMin(wanted, extent - 1);
  };
  Word row = along(corner.row, tiling.sum.rows, tiling.haloRows, slot.row, kernel.getExtent()[0]);
  Word column = along(corner.column, tiling.sum.columns, tiling.haloColumns, slot.column,
                      kernel.getExtent()[1]);
  return {row, column, inside};
}

Words Halo::fetch(Corner corner, const Slot &slot) {
  Position at = locate(corner, slot);
  Words words;
  for (Run &run : runs)
    words.append(run.fetch(at.row, at.column));
  return words;
}

Words Halo::fetch(Corner corner) {
  Words words;
  for (const Slot &slot : slots)
    words.append(fetch(corner, slot));
  return words;
}

/// Byte number `limb` of each of 16 stored elements.
Words Halo::limbOf(llvm::ArrayRef<Word> stored, int64_t limb) {
  if (storage.bytes == 1)
    return Words(stored);
  Words words(4, e.word(0));
  for (int64_t element = 0; element < 16; ++element) {
    int64_t byte = element * storage.bytes + limb;
    Word field = e.bits(stored[byte / 4], e.word(byte % 4 * 8), 8, false);
    words[element / 4] =
        element % 4 == 0 ? field : e.insertByte(words[element / 4], field, element % 4);
  }
  if ((limbFlips(tiling.sum.activation) >> (8 * limb) & 255) != 0)
    for (Word &word : words)
      word = word ^ signBits(4);
  return words;
}

void Halo::commit(Corner corner, const Slot &slot, llvm::ArrayRef<Word> fetched, Word base) {
  Position at = locate(corner, slot);
  Words stored, values;
  size_t share = fetched.size() / runs.size();
  for (auto [index, run] : llvm::enumerate(runs)) {
    run.evaluate({{at.row}, {at.column}}, e.truth(true), fetched.slice(index * share, share));
    if (std::optional<Words> words = run.givenAsStored(storage))
      stored.append(*words);
    else
      values.append(run.given());
  }
  if (stored.empty())
    stored = pack(e, values, storage);
  if (tiling.sum.padded != 0) {
    Word zero = pack(e, Words(4 / storage.bytes, e.word(0)), storage).front();
    for (Word &word : stored)
      word = e.select(at.inside, word, zero);
  }
  Word first = base + quad + quadOf(tiling, slot.row, slot.column);
  e.when(slot.taken, [&] {
    for (int64_t limb = 0; limb < tiling.sum.activation.bytes; ++limb)
      e.storeShared(first + limb * tiling.stageQuads(), e.vector(limbOf(stored, limb)));
  });
}

void Halo::commit(Corner corner, llvm::ArrayRef<Word> fetched, Word base) {
  size_t share = fetched.size() / slots.size();
  for (auto [index, slot] : llvm::enumerate(slots))
    commit(corner, slot, fetched.slice(index * share, share), base);
}

void Halo::copy(Corner corner, llvm::function_ref<void()> beforeWriting) {
  // All loads at once hide their latency, as long as their words fit in registers.
  constexpr size_t kMostWordsInFlight = 96;
  if (tiling.tile.rolled == 0 &&
      slots.size() * std::max<size_t>(4 * storage.bytes, runs.size()) <= kMostWordsInFlight) {
    Words fetched = fetch(corner);
    beforeWriting();
    return commit(corner, fetched, e.word(0));
  }
  beforeWriting();
  int64_t width = tiling.haloColumns.extent;
  e.when(e.below(pixel, e.word(pixelsAtOnce)), [&] {
    e.loop(pixel, e.word(tiling.haloRows.extent * width), e.word(pixelsAtOnce), [&](Word index) {
      Slot slot{index / width, index % width, e.truth(true)};
      commit(corner, slot, fetch(corner, slot), e.word(0));
    });
  });
}

} // namespace waiops::lowering::spirv
