// table (SPEC §4). Internal.
#pragma once

#include "dialect/ops/Pointwise.h"

namespace waiops::ops {

struct Table : Pointwise<1> {
  static constexpr std::string_view kName = "table";

  int64_t origin = 0, frac = 0;
  Constants values;

  /// 2^frac: how far apart the entries are.
  int64_t spacing() const { return int64_t{1} << frac; }

  Fields fields() {
    return {required("origin", &origin).working(), optional("frac", &frac, {0, 14}),
            required("values", &values).tensor().entries(kTableLengthRange)};
  }

  template <class B> void bound(B &b) const {
    auto entry = [&](int64_t index) {
      Val<B> value = b.lookup(values, b.literal(index));
      return Range<B>{value, value};
    };
    auto entries = b.hulls(values.size(), entry);
    auto steps = b.hulls(frac > 0 ? values.size() - 1 : 0,
                         [&](int64_t index) { return entry(index + 1) - entry(index); });
    b.eachChannel([&](int64_t channel) {
      Range<B> offset = b.operand(0, channel) - exactly(b, origin);
      b.forms(offset);
      Val<B> first = entryBelow(b, onTable(b, offset.lo));
      Val<B> last = entryAbove(b, onTable(b, offset.hi));
      if (frac > 0)
        b.forms(steps(first, last) * spacing());
      return entries(first, last + 1) * spacing();
    });
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    Val<A> u = onTable(a, a.working(a.read(0, at) - origin));
    if (frac == 0)
      return a.working(a.lookup(values, u));
    // On an entry the two are the same, so no step is formed that the bounds do not cover.
    Val<A> below = a.lookup(values, entryBelow(a, u));
    Val<A> above = a.lookup(values, entryAbove(a, u));
    Val<A> base = a.working(below * spacing()), step = a.working(above - below);
    return a.working(base + a.working(step * a.bitAnd(u, a.literal(spacing() - 1))));
  }

private:
  template <class A> Val<A> onTable(A &a, Val<A> offset) const {
    Val<A> zero = a.literal(0);
    return clamp(a, offset, zero, a.literal((values.size() - 1) * spacing()));
  }
  template <class A> Val<A> entryBelow(A &a, Val<A> u) const {
    return a.shiftRight(u, a.literal(frac));
  }
  template <class A> Val<A> entryAbove(A &a, Val<A> u) const {
    return entryBelow(a, u + (spacing() - 1));
  }
};

} // namespace waiops::ops
