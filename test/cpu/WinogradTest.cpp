// The transforms are linear, so what holds for each unit input and weight holds for all.

#include "lowering/plan/Winograd.h"

#include <gtest/gtest.h>

namespace waiops::lowering::winograd {
namespace {

Points<int64_t> transformedUnit(int64_t position) {
  Points<int64_t> x{};
  x[position] = 1;
  return transformInputs(x);
}

TEST(Winograd, AnAxisGives24TimesEachSum) {
  for (int64_t position = 0; position < kPoints; ++position)
    for (int64_t tap = 0; tap < kTaps; ++tap) {
      Points<int64_t> products = transformedUnit(position);
      for (int64_t point = 0; point < kPoints; ++point)
        products[point] *= kWeightTransform[point][tap];
      for (int64_t site = 0; site < kCell; ++site)
        EXPECT_EQ(transformProducts(products)[site], site + tap == position ? 24 : 0);
    }
}

TEST(Winograd, TransformedLimbsFit16Bits) {
  for (int64_t point = 0; point < kPoints; ++point) {
    int64_t inputs = 0, weights = 0;
    for (int64_t position = 0; position < kPoints; ++position)
      inputs += std::abs(transformedUnit(position)[point]);
    for (int64_t share : kWeightTransform[point])
      weights += std::abs(share);
    EXPECT_LE(128 * inputs * inputs, INT16_MAX);
    EXPECT_LE(128 * weights * weights, INT16_MAX);
  }
}

TEST(Winograd, TheFactorComesOffUpToTheBound) {
  auto recovered = [](int64_t sum) {
    return int32_t(uint64_t(24 * 24 * sum) * kInverseOf9) >> kSpareBits;
  };
  for (int64_t sum : {-kMostSum, int64_t(-1), int64_t(1), kMostSum})
    EXPECT_EQ(recovered(sum), sum);
  EXPECT_NE(recovered(kMostSum + 1), kMostSum + 1);
}

TEST(Winograd, SkippedPointsHaveNoWeight) {
  for (int64_t offset = 0; offset < kTaps; ++offset)
    for (int64_t taps = 1; offset + taps <= kTaps; ++taps)
      for (int64_t point = 0; point < kPoints; ++point) {
        bool used = false;
        for (int64_t tap = offset; tap < offset + taps; ++tap)
          used = used || kWeightTransform[point][tap] != 0;
        EXPECT_EQ(firstPoint(offset) <= point && point < endPoint(offset, taps), used);
      }
}

} // namespace
} // namespace waiops::lowering::winograd
