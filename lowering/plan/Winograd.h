// Winograd's F(4×4, 3×3) in integers: a *cell* of 16 sums from 36 products, in place of 144.
// Internal; free of MLIR.
//
// Along one axis, the inputs and the weights are each taken to 6 points (0, ±1, ±2 and infinity),
// multiplied there, and taken back. The usual weights' transform has fractions. Here it is 24 times
// that (6 times at infinity, where the way back makes up the rest), so a cell holds 576 times its
// sums. Transformed 8-bit limbs fit 16 bits, and the rest is exact modulo 2^32. As 576 is 9·2^6,
// the inverse of 9 and a shift recover any sum that fits 26 bits.
#pragma once

#include <array>
#include <cstdint>

namespace waiops::lowering::winograd {

inline constexpr int64_t kTaps = 3, kCell = 4, kPoints = 6;
inline constexpr int64_t kInverseOf9 = 0x38e38e39, kSpareBits = 6;
inline constexpr int64_t kMostSum = (int64_t(1) << (31 - kSpareBits)) - 1;

inline constexpr int64_t kWeightTransform[kPoints][kTaps] = {{6, 0, 0}, {-4, -4, -4}, {-4, 4, -4},
                                                             {1, 2, 4}, {1, -2, 4},   {0, 0, 6}};

/// For taps that start at `offset` in the window, the points from `firstPoint` to below `endPoint`
/// are the only ones whose weights may not be 0.
constexpr int64_t firstPoint(int64_t offset) { return offset == 0 ? 0 : 1; }
constexpr int64_t endPoint(int64_t offset, int64_t taps) {
  return taps == 0 ? firstPoint(offset) : offset + taps == kTaps ? kPoints : kPoints - 1;
}

template <class T> using Points = std::array<T, kPoints>;

template <class T> constexpr Points<T> transformInputs(const Points<T> &x) {
  T outer = x[4] - x[2], inner = x[3] - x[1];
  T even = x[4] - x[2] * 4, odd = x[3] - x[1] * 4, twice = inner * 2;
  return {(x[0] - x[2]) * 4 + outer, even + odd, even - odd, outer + twice, outer - twice,
          x[5] - x[3] - inner * 4};
}

template <class T> constexpr std::array<T, kCell> transformProducts(const Points<T> &m) {
  T evenOne = m[1] + m[2], oddOne = m[1] - m[2], evenTwo = m[3] + m[4], oddTwo = m[3] - m[4];
  T twice = oddTwo * 2;
  return {m[0] + evenOne + evenTwo, oddOne + twice, evenOne + evenTwo * 4,
          oddOne + (twice + m[5]) * 4};
}

} // namespace waiops::lowering::winograd
