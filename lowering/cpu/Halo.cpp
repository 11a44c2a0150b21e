#include "lowering/cpu/Halo.h"

#include "lowering/cpu/RegisterTile.h"
#include "lowering/cpu/Run.h"

namespace waiops::lowering::cpu {

Halo::Halo(Arguments &arguments, ir::KernelOp kernel, const Blocking &blocking, const Sites &sites)
    : arguments(arguments), e(arguments.e), kernel(kernel), b(blocking),
      start(e.scratch(b.haloRows.extent * rowBytes())),
      rows(spanOf(b.sum.rows, b.haloRows, sites.row, kernel.getExtent()[0])),
      columns(spanOf(b.sum.columns, b.haloColumns, sites.column, kernel.getExtent()[1])) {}

Halo::Span Halo::spanOf(const Taps &taps, const HaloAxis &axis, Lanes site, mlir::Value side) {
  Lanes origin = site * taps.step + axis.origin;
  auto entriesBelow = [&](Lanes position) {
    return e.min(ceilDivide(e.max(position - origin, 0), axis.sample), axis.extent);
  };
  return {origin, entriesBelow(e.number(0)), entriesBelow(arguments.size(side))};
}

Address Halo::at(Lanes row, Lanes column, Lanes limb) const {
  return start.at(row, rowBytes()).at(column, b.haloPixelBytes).at(limb, b.haloLimbBytes);
}

void Halo::store(Address pixel, Lanes value) const {
  Storage form = b.sum.activation;
  Lanes stored = value - form.offset;
  for (int64_t limb = 0; limb < form.bytes; ++limb) {
    bool flipped = (limb + 1 < form.bytes) != hasUnsignedLimbs(b);
    Lanes byte = e.resize(stored >> 8 * limb, 8) ^ (flipped ? 0x80 : 0);
    e.store(pixel + limb * b.haloLimbBytes,
            e.splat(e.resize(byte, 8 * b.limbBytes), b.loaderLanes));
  }
}

void Halo::load(Lanes run, Lanes place) {
  Address first = start.at(place, b.loaderLanes * b.limbBytes);
  // A cell's unused inputs cancel only if they are limbs like any other, and not junk.
  if (b.sum.padded != 0 || b.isWinograd()) {
    int64_t pixels = b.haloRows.extent * b.haloColumns.extent;
    Lanes height = rows.end - rows.begin, width = columns.end - columns.begin;
    e.when(e.less(height * width, pixels), [&] {
      e.loop(pixels, [&](Lanes pixel) { store(first.at(pixel, b.haloPixelBytes), e.number(0)); });
    });
  }
  Run loader(arguments, kernel.getLoader(), b.sum.depth, b.loaderLanes, run * b.loaderLanes);
  e.loop(rows.begin, rows.end, [&](Lanes row) {
    Lanes y = rows.origin + row * b.haloRows.sample;
    Address line = first.at(row, rowBytes());
    e.loop(columns.begin, columns.end, [&](Lanes column) {
      Lanes value = loader.evaluate({y, columns.origin + column * b.haloColumns.sample}).front();
      store(line.at(column, b.haloPixelBytes), value);
    });
  });
}

} // namespace waiops::lowering::cpu
