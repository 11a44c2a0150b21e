// The arithmetic behind the tiled forms: limbs, and the phases of a convolution.

#include "lowering/plan/Phases.h"
#include "lowering/plan/Storage.h"
#include "test/proofs/Arithmetic.h"

#include <gmock/gmock.h>

namespace waiops::proofs {
namespace {

using namespace lowering;
using testing::StartsWith;

constexpr Interval kByte = Interval::of<int8_t>();

// ---- Limbs ----

std::string activationsRecombine(Interval range, Storage limbs) {
  Prover prover;
  Arithmetic a(prover);
  Term x = a.any("x", range), stored = x - limbs.offset, sum = a.literal(centreOf(limbs));
  prover.claim(a.holds(signedRange(limbs.bytes), stored), "the stored form fits");
  for (int64_t index = 0; index < limbs.bytes; ++index) {
    int64_t flip = limbFlips(limbs) >> (8 * index) & 255;
    EXPECT_EQ(flip % 128, 0); // so that flipping is adding, within a byte
    Term byte = a.shiftRight(stored, a.literal(8 * index)) + flip;
    Term limb = a.bitAnd(byte + 128, a.literal(255)) - 128;
    sum = sum + limb * (int64_t{1} << (8 * index));
  }
  prover.claim(a.equal(sum, x), "the limbs add up");
  return prover.verdict();
}

TEST(PlanProofs, ActivationLimbsRecombine) {
  for (int64_t bytes = 1; bytes <= 4; ++bytes) {
    Interval room = signedRange(bytes);
    int64_t width = room.hi - room.lo;
    for (int64_t lo : {room.lo, room.lo + 1, int64_t{0}, int64_t{1000}, -width, int64_t{INT32_MIN},
                       INT32_MAX - width, INT32_MAX - width + 9})
      for (int64_t past : {-9, 0, 1})
        if (Interval range{lo, lo + width + past}; range.fits32()) {
          EXPECT_EQ(recentre(range).bytes, past > 0 ? bytes + 1 : bytes);
          EXPECT_EQ(activationsRecombine(range, recentre(range)), kProved)
              << range.lo << ".." << range.hi;
        }
  }
}

std::string weightsRecombine(Interval range, int64_t limbs) {
  Prover prover;
  Arithmetic a(prover, Interval::of<int64_t>());
  Term weight = a.any("weight", range), sum = a.literal(0);
  for (int64_t index = 0; index < limbs; ++index) {
    Term limb = a.within(weightLimb(a, weight, a.literal(index)), kByte);
    sum = sum + limb * (int64_t{1} << (8 * index));
  }
  prover.claim(a.equal(sum, weight), "the limbs add up");
  return prover.verdict();
}

/// All that `limbs` signed bytes can add up to.
Interval reachOf(int64_t limbs) {
  int64_t ones = ((int64_t{1} << (8 * limbs)) - 1) / 255;
  return {kByte.lo * ones, kByte.hi * ones};
}

TEST(PlanProofs, WeightLimbsRecombine) {
  for (int64_t limbs = 1; limbs <= 4; ++limbs) {
    Interval reach = reachOf(limbs);
    EXPECT_EQ(weightLimbs(reach), limbs);
    EXPECT_EQ(weightLimbs({reach.lo - 1, 0}), limbs + 1);
    EXPECT_EQ(weightLimbs({0, reach.hi + 1}), limbs + 1);
    EXPECT_EQ(weightsRecombine(reach, limbs), kProved) << limbs;
  }
}

TEST(PlanProofs, CatchesTooFewLimbs) {
  EXPECT_THAT(weightsRecombine(Interval::of<int16_t>(), 2),
              StartsWith(refuted("the limbs add up")));
  EXPECT_THAT(activationsRecombine({0, 256}, recentre({1, 256})),
              StartsWith(refuted("the stored form fits")));
}

// ---- Phases ----

struct Axis {
  int64_t kernel, stride, dilation, pad;
  bool transposed;

  AxisPhases phases() const {
    return (transposed ? phasesOfTranspose : phasesOfConv)(kernel, stride, dilation, pad);
  }
};

/// That at every site, each phase's taps pair inputs with weights just as SPEC §4 does, once each.
std::string pairsAsSpecified(const Axis &axis, const AxisPhases &form) {
  Prover prover;
  Arithmetic a(prover);
  Term site = a.term(prover.fresh("site")), input = a.term(prover.fresh("input"));
  Term zero = a.literal(0), one = a.literal(1);
  const Taps &taps = form.taps;
  for (int64_t phase = 0; phase < form.phases(); ++phase) {
    Term output = site * form.phases() + phase;
    int64_t own = taps.phases() == 1 ? 0 : phase;
    for (int64_t u = 0; u < axis.kernel; ++u) {
      Term uses = zero;
      for (int64_t tap = 0; tap < taps.count[own]; ++tap) {
        Term position = site * taps.step + (taps.first[own] + tap * taps.tapStep);
        if (form.kernelIndex[phase][tap] == u)
          uses = uses + a.select(a.equal(position, input), one, zero);
      }
      int64_t offset = u * axis.dilation - axis.pad;
      z3::expr meets = axis.transposed ? a.equal(output, input * axis.stride + offset)
                                       : a.equal(input, output * axis.stride + offset);
      prover.claim(a.equal(uses, a.select(meets, one, zero)), "the pairs are the same");
    }
  }
  return prover.verdict();
}

TEST(PlanProofs, PhasesSumWhatTheSpecificationDoes) {
  for (bool transposed : {false, true})
    for (int64_t kernel : {1, 2, 3, 5})
      for (int64_t stride = 1; stride <= 4; ++stride)
        for (int64_t dilation : {1, 2, 3, 6})
          for (int64_t pad : {0, 1, 5}) {
            Axis axis{kernel, stride, dilation, pad, transposed};
            SCOPED_TRACE(
                testing::PrintToString(std::tie(kernel, stride, dilation, pad, transposed)));
            EXPECT_EQ(pairsAsSpecified(axis, axis.phases()), kProved);
            EXPECT_EQ(pairsAsSpecified(axis, sharedWindow(axis.phases())), kProved);
          }
}

TEST(PlanProofs, CatchesAKernelThatIsNotMirrored) {
  Axis axis{5, 2, 1, 2, true};
  AxisPhases form = axis.phases();
  for (std::vector<int64_t> &indices : form.kernelIndex)
    std::ranges::reverse(indices);
  EXPECT_THAT(pairsAsSpecified(axis, form), StartsWith(refuted("the pairs are the same")));
}

} // namespace
} // namespace waiops::proofs
