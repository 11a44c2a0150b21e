// Real graphs through the C API alone, on each back end.
#pragma once

#include <gtest/gtest.h>
#include <waiops.h>

#include <memory>
#include <random>

#define ASSERT_OK(call) ASSERT_EQ(call, WAIOPS_OK) << waiops_error_message()
#define EXPECT_FAILS(call, status, words)                                                          \
  EXPECT_TRUE(::waiops::harness::failedWith(call, status, words))

namespace waiops::harness {

using Values = std::vector<int64_t>;
using Device = std::shared_ptr<waiops_device>;
using Model = std::shared_ptr<waiops_model>;
using Session = std::shared_ptr<waiops_session>;
using Tensor = std::shared_ptr<waiops_tensor>;

testing::AssertionResult failedWith(waiops_status found, waiops_status wanted, const char *words);

/// Throws unless it is WAIOPS_OK, which fails the test.
void must(waiops_status status);

/// Seeded from the test's name and --gtest_random_seed, and prints how to replay it.
std::mt19937_64 replayableRandom();
Values randomValues(std::mt19937_64 &random, size_t count, int64_t lo, int64_t hi);

/// A declaration for graphOf(). `more` is further members, each after a comma.
std::string inputOf(const char *name, int64_t channels, int64_t lo, int64_t hi,
                    const std::string &more = "");
/// Its one output is "y".
std::string graphOf(const std::string &inputs, const std::string &operators);
/// y = 3x
std::string tripler(int64_t channels, int64_t lo, int64_t hi);
/// y = min(x + s, 1000), and the state s, which starts at 1, is the last y. x is in 0..255.
std::string runningSum(int64_t channels);

/// Compiles with waiops-translate. With WAIOPS_TEST_BUNDLES set to a folder, bundles are kept and
/// looked for there, so that the tests can run on a machine that has no compiler.
std::vector<uint8_t> compile(const Device &device, const std::string &graph);
Model loadModel(const Device &device, const std::vector<uint8_t> &bundle);
Model loadModel(const Device &device, const std::string &graph);
/// It poisons its memory before each decode.
Session createSession(const Model &model, bool callerWorkspace = false);
Tensor createTensor(const Device &device);

inline size_t elementsOf(waiops_shape shape) { return shape.channels * shape.height * shape.width; }
waiops_buffer bufferOf(Values &values);
Values valuesOf(const Tensor &tensor);
Values tripled(Values values);

waiops_status run(const Session &session);
/// One decode, between host buffers or tensors.
Values decode(const Session &session, waiops_shape shape, Values input);
waiops_status decode(const Session &session, waiops_shape shape, const Tensor &from,
                     const Tensor &to);

/// Where a tensor lies among poison, as a test works it out for itself.
struct Arrangement {
  waiops_type type;
  waiops_shape shape;
  int64_t channelStride, rowStride, columnStride; ///< In elements.

  int64_t elementBytes() const { return int64_t{1} << (type - WAIOPS_INT8) / 2; }
  /// A buffer that holds these values, and poison in all other bytes, up to a whole word and more.
  std::vector<uint8_t> bytesWith(const Values &values) const;
  waiops_buffer bufferIn(std::vector<uint8_t> &bytes) const;
};

/// Dense, with gaps, interleaved, interleaved with gaps, backwards, and transposed.
std::vector<Arrangement> arrangementsOf(waiops_type type, waiops_shape shape);

/// The parameter is "cpu", "vulkan" or a Vulkan target. It skips where there is no such device.
class OnEachBackEnd : public testing::TestWithParam<const char *> {
protected:
  void SetUp() override;
  void TearDown() override;

  std::shared_ptr<waiops_context> context;
  Device device;
};

} // namespace waiops::harness
