// A closed interval of 64-bit integers: what the certificate holds for each channel. Internal.
#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

namespace waiops {

struct Interval {
  int64_t lo = 0, hi = 0;

  template <class T> static constexpr Interval of() {
    return {std::numeric_limits<T>::min(), std::numeric_limits<T>::max()};
  }
  constexpr bool contains(int64_t value) const { return lo <= value && value <= hi; }
  constexpr bool contains(Interval other) const { return lo <= other.lo && other.hi <= hi; }
  constexpr bool fits32() const { return of<int32_t>().contains(*this); }
  bool operator==(const Interval &) const = default;
};

constexpr Interval hull(Interval a, Interval b) {
  return {std::min(a.lo, b.lo), std::max(a.hi, b.hi)};
}

} // namespace waiops
