// constant (SPEC §4). Internal.
#pragma once

#include "dialect/ops/Field.h"
#include "dialect/ops/Range.h"
#include "dialect/ops/Wiring.h"

namespace waiops::ops {

struct Constant {
  static constexpr std::string_view kName = "constant";
  static constexpr Access kAccess = Access::Gather;
  static constexpr Arity kArity{0, 0};

  std::array<int64_t, 3> shape{}; ///< Channels, height and width.
  Constants data;
  std::optional<ScalarUse> row;

  int64_t planeElements() const { return shape[1] * shape[2]; }
  int64_t rowElements() const { return shape[0] * planeElements(); }

  Fields fields() {
    return {required("shape", shape, kSideRange), optional("row", &row),
            required("data", &data).tensor()};
  }

  void checkFields(Requirements &r) const {
    r.require(shape[0] <= kMaxChannels, "shape has ", shape[0],
              " channels, and the most allowed is ", kMaxChannels);
  }

  int64_t connect(Wiring &w) {
    // By division, as the length that is wanted can pass 128 bits.
    int64_t planes = data.size() / planeElements(), rows = planes / shape[0];
    uint64_t lastRow = row ? uint64_t(row->range.hi) - uint64_t(row->range.lo) : 0;
    bool whole = data.size() % planeElements() == 0 && planes % shape[0] == 0;
    w.require(whole && rows > 0 && uint64_t(rows - 1) == lastRow, "data has ", data.size(),
              " entries, and must have ", shape[0], "x", shape[1], "x", shape[2],
              row ? joinText(" for each row in ", row->range.lo, "..", row->range.hi) : "");
    return shape[0];
  }

  template <class S> Sides<S> sides(S &s, std::span<const Sides<S>>) const {
    return {s.literal(shape[1]), s.literal(shape[2])};
  }

  template <class B> void bound(B &b) const {
    b.eachChannel([&](int64_t channel) {
      int64_t first = channel * planeElements();
      Range<B> all = exactly(b, data[first]);
      for (int64_t plane = first; plane < data.size(); plane += rowElements())
        for (int64_t index = plane; index < plane + planeElements(); ++index)
          all = hull(b, all, exactly(b, data[index]));
      return all;
    });
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    Val<A> index = (at.channel * shape[1] + at.row) * shape[2] + at.column;
    if (row) {
      Interval rows{0, row->range.hi - row->range.lo};
      index = index + a.within(a.scalar(row->index) - row->range.lo, rows) * rowElements();
    }
    return a.lookup(data, a.within(index, {0, data.size() - 1}));
  }
};

} // namespace waiops::ops
