// A sum by the method of plan/Winograd.h. A group is a row of cells, and a block a column of
// groups.
//
// The phases of a transposed convolution share one window, and so one transform of the inputs. Each
// skips the points at which its weights are 0.

#include "lowering/cpu/Product.h"
#include "lowering/plan/Winograd.h"

namespace waiops::lowering::cpu {
namespace {

using namespace winograd;

class WinogradProduct final : public Product, TileContext {
public:
  explicit WinogradProduct(const TileContext &context)
      : TileContext(context), groups(ceilDivide(sites.rows, kCell)),
        cells(ceilDivide(sites.columns, kCell)),
        inputs(e.scratch(b.sum.activation.bytes * kPoints * kPoints * inputPointBytes())),
        products(e.scratch(kPoints * kPoints * productPointBytes())),
        halfway(e.scratch(std::max(kPoints * b.haloColumns.extent * runBytes(),
                                   kCell * kPoints * productGroupBytes()))) {
    e.loop(halo.runs(), [&](Lanes run) {
      halo.load(run, e.number(0));
      e.loop(b.sum.activation.bytes, [&](Lanes limb) {
        e.loop(groups, [&](Lanes group) { transformGroup(run, limb, group); });
      });
    });
  }

  void sum(Lanes unit, Lanes accumulator, Address to) override {
    e.loop(kPoints * kPoints, [&](Lanes point) {
      Lanes runs = runsAt(unit, point);
      e.loop(groups, [&](Lanes group) { multiply(unit, accumulator, point, group, runs); });
    });
    e.loop(groups, [&](Lanes group) { finishGroup(group, to); });
  }

private:
  // Transformed inputs are [limb][point][group][run][cell][lane], and products are
  // [point][group][cell][unit column]. A spare line keeps the points in different cache sets.
  int64_t runBytes() const { return b.loaderLanes * b.limbBytes; }
  int64_t inputGroupBytes() const { return halo.runs() * b.block.sites * runBytes(); }
  int64_t inputPointBytes() const { return b.block.down * inputGroupBytes() + 64; }
  int64_t productGroupBytes() const { return b.block.sites * b.unitBytes(); }
  int64_t productPointBytes() const { return b.block.down * productGroupBytes() + 64; }

  Address inputsAt(Lanes limb, Lanes point, Lanes group, Lanes run) const {
    return inputs.at(limb * (kPoints * kPoints) + point, inputPointBytes())
        .at(group, inputGroupBytes())
        .at(run, b.block.sites * runBytes());
  }

  Points<Lanes> loadPoints(Address from, int64_t strideBytes, unsigned bits, int64_t lanes) {
    Points<Lanes> points;
    for (auto [index, point] : llvm::enumerate(points))
      point = e.load(from + int64_t(index) * strideBytes, bits, lanes);
    return points;
  }

  void storeAll(Address to, int64_t strideBytes, llvm::ArrayRef<Lanes> all) {
    for (auto [index, each] : llvm::enumerate(all))
      e.store(to + int64_t(index) * strideBytes, each);
  }

  /// Down each column of the halo, which neighbouring cells share, and then along each cell's rows.
  void transformGroup(Lanes run, Lanes limb, Lanes group) {
    int64_t lineBytes = b.haloColumns.extent * runBytes();
    e.loop(cells * kCell + (kTaps - 1), [&](Lanes column) {
      Points<Lanes> x =
          loadPoints(halo.at(group * kCell, column, limb), halo.rowBytes(), 16, b.loaderLanes);
      storeAll(halfway.at(column, runBytes()), lineBytes, transformInputs(x));
    });
    e.loop(kPoints, [&](Lanes down) {
      Address line = halfway.at(down, lineBytes), to = inputsAt(limb, down * kPoints, group, run);
      e.loop(e.resize(cells, 64), [&](Lanes cell) {
        Points<Lanes> x =
            loadPoints(line.at(cell, kCell * runBytes()), runBytes(), 16, b.loaderLanes);
        storeAll(to.at(cell, runBytes()), inputPointBytes(), transformInputs(x));
      });
    });
  }

  /// All the runs of the depth, or none if the unit's weights at the point are 0.
  Lanes runsAt(Lanes unit, Lanes point) {
    auto isUsed = [](const HaloAxis &axis, const Taps &taps, int64_t phase, int64_t along) {
      return firstPoint(axis.offset[phase]) <= along &&
             along < endPoint(axis.offset[phase], taps.count[phase]);
    };
    std::vector<int64_t> runs;
    for (int64_t each = 0; each < kPoints * kPoints; ++each)
      llvm::append_range(runs, b.byUnit([&](int64_t r, int64_t c) {
        bool used = isUsed(b.haloRows, b.sum.rows, r, each / kPoints) &&
                    isUsed(b.haloColumns, b.sum.columns, c, each % kPoints);
        return used ? halo.runs() : 0;
      }));
    return arguments.constant(runs, point * b.units + unit);
  }

  void multiply(Lanes unit, Lanes accumulator, Lanes point, Lanes group, Lanes runs) {
    int64_t steps = b.loaderLanes / b.stepDepth();
    Values total = tile.overLimbs(
        accumulator, tile.zero(b.block.sites), [&](const Values &ofLimbs, Lanes limb, Lanes plane) {
          Address own = weights.at((unit * b.sum.planes() + plane) * (kPoints * kPoints) + point,
                                   b.tapBytes());
          Address first = inputsAt(limb, point, group, e.number(0));
          return e.loop(e.number(0, 64), e.resize(runs, 64), e.number(1, 64), ofLimbs,
                        [&](Lanes run, const Values &sums) {
                          Address limbs = first.at(run, b.block.sites * runBytes());
                          return tile.accumulate(sums, limbs, runBytes(),
                                                 own.at(run, steps * b.unitBytes()), steps);
                        });
        });
    tile.store(products.at(point, productPointBytes()).at(group, productGroupBytes()), total);
  }

  void finishGroup(Lanes group, Address to) {
    int64_t lineBytes = kPoints * productGroupBytes(), fragments = b.block.fragments;
    Lanes vectors = e.resize(cells * fragments, 64);
    e.loop(kPoints, [&](Lanes across) {
      Address from = products.at(across, productPointBytes()).at(group, productGroupBytes());
      Address column = halfway.at(across, productGroupBytes());
      e.loop(vectors, [&](Lanes vector) {
        Points<Lanes> m = loadPoints(from.at(vector, b.vectorBytes()),
                                     kPoints * productPointBytes(), 32, b.lanes);
        storeAll(column.at(vector, b.vectorBytes()), lineBytes, transformProducts(m));
      });
    });
    e.loop(kCell, [&](Lanes row) {
      Address from = halfway.at(row, lineBytes);
      Address line = to.at(group * kCell + row, b.siteColumns() * b.unitBytes());
      e.loop(vectors, [&](Lanes vector) {
        auto sums = transformProducts(
            loadPoints(from.at(vector, b.vectorBytes()), productGroupBytes(), 32, b.lanes));
        for (Lanes &sum : sums)
          sum = (sum * kInverseOf9) >> kSpareBits;
        Address cell = line.at(vector / fragments, kCell * b.unitBytes());
        storeAll(cell.at(vector % fragments, b.vectorBytes()), b.unitBytes(), sums);
      });
    });
  }

  Lanes groups, cells; ///< That have any site.
  Address inputs, products;
  Address halfway; ///< A group between the two passes of a transform.
};

} // namespace

std::unique_ptr<Product> makeWinogradProduct(const TileContext &context) {
  return std::make_unique<WinogradProduct>(context);
}

} // namespace waiops::lowering::cpu
