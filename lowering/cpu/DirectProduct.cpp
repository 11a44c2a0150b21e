// A sum tap by tap, straight from the halo.

#include "lowering/cpu/Product.h"

namespace waiops::lowering::cpu {
namespace {

class DirectProduct final : public Product, TileContext {
public:
  explicit DirectProduct(const TileContext &context) : TileContext(context) {
    e.loop(halo.runs(), [&](Lanes run) { halo.load(run, run); });
    if (!hasUnsignedLimbs(b))
      return;
    biases = e.scratch(b.steps * 4);
    e.loop(b.steps, [&](Lanes step) { e.store(biases.at(step, 4), e.number(0x80808080)); });
  }

  void sum(Lanes unit, Lanes accumulator, Address to) override {
    Lanes firstRow = ofUnit(unit, [&](int64_t r, int64_t) { return b.haloRows.offset[r]; });
    Lanes firstColumn = ofUnit(unit, [&](int64_t, int64_t c) { return b.haloColumns.offset[c]; });
    Lanes start = arguments.constant(b.unitStart, unit);
    Values initial = initialSums(unit, accumulator);

    e.loop(sites.rows, [&](Lanes row) {
      Lanes top = row * b.haloRows.step + firstRow;
      e.loop(ceilDivide(sites.columns, b.block.sites), [&](Lanes group) {
        Lanes column = group * b.block.sites, left = column * b.haloColumns.step + firstColumn;
        Values sums = overTaps(unit, accumulator, initial, b.haloColumns.step * b.haloPixelBytes,
                               [&](Lanes u, Lanes v, Lanes limb) {
                                 Lanes y = top + u * b.haloRows.tapStep,
                                       x = left + v * b.haloColumns.tapStep;
                                 return halo.at(y, x, limb).at(start, b.limbBytes);
                               });
        tile.store(to.at(row * b.siteColumns() + column, b.unitBytes()), sums);
      });
    });
  }

private:
  template <class Function> Lanes ofUnit(Lanes unit, Function function) {
    return arguments.constant(b.byUnit(function), unit);
  }

  /// Zero, less what the 128 in each unsigned limb will add.
  Values initialSums(Lanes unit, Lanes accumulator) {
    Values initial = tile.zero(b.block.sites);
    if (!hasUnsignedLimbs(b))
      return initial;
    Values added =
        overTaps(unit, accumulator, tile.zero(1), 0, [&](Lanes, Lanes, Lanes) { return biases; });
    for (auto [index, sum] : llvm::enumerate(initial))
      sum = sum - added[index % added.size()];
    return initial;
  }

  /// `limbsAt(tap row, tap column, limb)` is where the first site's activations lie.
  Values overTaps(Lanes unit, Lanes accumulator, const Values &initial, int64_t siteBytes,
                  llvm::function_ref<Address(Lanes, Lanes, Lanes)> limbsAt) {
    Lanes zero = e.number(0), one = e.number(1);
    Lanes rows = ofUnit(unit, [&](int64_t r, int64_t) { return b.sum.rows.count[r]; });
    Lanes columns = ofUnit(unit, [&](int64_t, int64_t c) { return b.sum.columns.count[c]; });
    return tile.overLimbs(
        accumulator, initial, [&](const Values &ofLimbs, Lanes limb, Lanes plane) {
          Address own = weights.at(unit * b.sum.planes() + plane, b.taps() * b.tapBytes());
          return e.loop(zero, rows, one, ofLimbs, [&](Lanes u, const Values &ofRows) {
            return e.loop(zero, columns, one, ofRows, [&](Lanes v, const Values &sums) {
              Address tap = own.at(u * b.sum.columns.most() + v, b.tapBytes());
              return tile.accumulate(sums, limbsAt(u, v, limb), siteBytes, tap, b.steps);
            });
          });
        });
  }

  Address biases; ///< One site's depth of limbs that are 0.
};

} // namespace

std::unique_ptr<Product> makeDirectProduct(const TileContext &context) {
  return std::make_unique<DirectProduct>(context);
}

} // namespace waiops::lowering::cpu
