#include "test/runtime/FullyConnectedTester.h"

namespace waiops::harness {
namespace {

using FullyConnected = OnEachBackEnd;
using Tester = FullyConnectedTester;

TEST_P(FullyConnected, UnitBatch) { Tester().batch(1).test(device); }
TEST_P(FullyConnected, OneChannel) {
  Tester().batch(5).inputChannels(1).outputChannels(1).test(device);
}
TEST_P(FullyConnected, InputStride) { Tester().batch(12).inputStride(28).test(device); }
TEST_P(FullyConnected, OutputStride) { Tester().batch(12).outputStride(29).test(device); }
TEST_P(FullyConnected, TransposedWeights) { Tester().batch(12).transposeWeights().test(device); }
TEST_P(FullyConnected, NoBias) { Tester().batch(12).noBias().test(device); }
TEST_P(FullyConnected, Qmin) { Tester().batch(12).qmin(0).test(device); }
TEST_P(FullyConnected, Qmax) { Tester().batch(12).qmax(127).test(device); }

TEST_P(FullyConnected, Everything) {
  Tester()
      .batch(131)
      .inputChannels(96)
      .outputChannels(72)
      .inputStride(101)
      .outputStride(80)
      .transposeWeights()
      .noBias()
      .qmin(-32768)
      .qmax(32767)
      .iterations(4)
      .test(device);
}

INSTANTIATE_TEST_SUITE_P(, FullyConnected, testing::Values("cpu", "vulkan-base", "vulkan"));

} // namespace
} // namespace waiops::harness
