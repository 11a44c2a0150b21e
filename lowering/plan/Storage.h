// How values are laid out in memory and cut into 8-bit limbs. Internal; free of MLIR.
#pragma once

#include "dialect/ops/Interval.h"

namespace waiops::lowering {

constexpr int64_t ceilDivide(int64_t n, int64_t d) { return (n + d - 1) / d; }
constexpr int64_t roundUp(int64_t n, int64_t d) { return ceilDivide(n, d) * d; }

/// A value is kept as `value - offset`, a signed integer of `bytes` bytes.
struct Storage {
  int64_t bytes = 8, offset = 0;

  bool operator==(const Storage &) const = default;
};

constexpr Interval signedRange(int64_t bytes) {
  return {-(int64_t(1) << (8 * bytes - 1)), (int64_t(1) << (8 * bytes - 1)) - 1};
}

/// The fewest bytes, from 1 to 4, that hold `range`, with no offset where that costs nothing. A
/// range that does not fit 32 bits takes 8.
constexpr Storage recentre(Interval range) {
  if (!range.fits32())
    return {};
  for (int64_t bytes = 1;; ++bytes) {
    Interval room = signedRange(bytes);
    if (room.contains(range))
      return {bytes, 0};
    if (range.hi - range.lo <= room.hi - room.lo)
      return {bytes, std::min<int64_t>(range.lo - room.lo, INT32_MAX - room.hi)};
  }
}

/// As `recentre`, in a width that memory has.
constexpr Storage storageFor(Interval range) {
  Storage storage = recentre(range);
  return {storage.bytes == 3 ? 4 : storage.bytes, storage.offset};
}

/// Channels in a stored pixel: so many that the pixel is 1, 2, 4, 8 or whole 16s of elements.
constexpr int64_t paddedChannels(int64_t channels) {
  return channels <= 2 ? channels : roundUp(channels, channels <= 4 ? 4 : channels <= 8 ? 8 : 16);
}

/// 0x80 in each of the low `bytes` bytes.
constexpr int64_t signBits(int64_t bytes) {
  return bytes == 0 ? 0 : signBits(bytes - 1) * 256 + 128;
}

// Matrix units multiply only signed bytes. An activation's limbs are the bytes of its stored form,
// with the sign bit of all but the top one flipped, so that
//
//   value = centreOf(limbs) + Σ 256^i · limb[i].

constexpr int64_t centreOf(Storage limbs) { return limbs.offset + signBits(limbs.bytes - 1); }

/// What is XORed into the stored form to turn its bytes into limbs.
constexpr int64_t limbFlips(Storage limbs) { return signBits(limbs.bytes - 1); }

// A weight has no centre: weight = Σ 256^i · limb[i], each limb carrying into the next.

constexpr int64_t weightLimbs(Interval range) {
  for (int64_t limbs = 1; limbs < 8; ++limbs) {
    Interval room = signedRange(limbs);
    if (Interval{-signBits(limbs), room.hi - signBits(limbs - 1)}.contains(range))
      return limbs;
  }
  return 8;
}

/// Limb number `index` of a weight, from -128 to 127. `A` is as in ops::Evaluator.
template <class A>
typename A::Value weightLimb(A &a, typename A::Value weight, typename A::Value index) {
  auto biased = a.shiftRight(weight + signBits(4), index * 8);
  return a.bitAnd(biased, a.literal(255)) - 128;
}

} // namespace waiops::lowering
