// What it costs to pass a tensor from one decode to another, and that it never changes the bits.
#include "runtime/core/Bundle.h"
#include "runtime/core/Text.h"
#include "test/runtime/Application.h"

namespace waiops::harness {
namespace {

/// A padded 3×3 convolution, whose result y is in 0..100.
std::string layer(int64_t channels, int64_t lo, int64_t hi) {
  std::minstd_rand fixed;
  std::string weights = "3";
  for (int64_t at = 1; at < 9 * channels * channels; ++at)
    weights += joinText(",", static_cast<int>(fixed() % 7) - 3);
  return graphOf(inputOf("x", channels, lo, hi),
                 joinText(R"({"op": "conv", "in": ["x"], "out": ["s"], "kernel": [3, 3],
                              "pad": [1, 1, 1, 1], "channels": )",
                          channels, R"(, "weights": [)", weights, R"(]},
                             {"op": "rescale", "in": ["s"], "out": ["t"], "shift": [)",
                          channels == 1 ? 2 : 5, R"(]},
                             {"op": "abs", "in": ["t"], "out": ["u"]},
                             {"op": "clamp", "in": ["u"], "out": ["y"], "hi": 100})"));
}

/// As released compilers made it, saying nothing of how the kernels hold their tensors.
std::vector<uint8_t> withoutHeld(const std::vector<uint8_t> &bytes) {
  Result<fb::BundleT> bundle = openBundle(bytes);
  for (auto &variant : bundle->variants)
    for (auto *ports : {&variant->inputs, &variant->outputs})
      for (auto &port : *ports)
        port->held.reset();
  return sealBundle(*bundle);
}

struct HandOver : Application, testing::WithParamInterface<const char *> {
  void SetUp() override {
    if (!isCpu())
      return Application::SetUp();
    waiops_device *cpu = nullptr;
    if (waiops_device_open_cpu(nullptr, &cpu) == WAIOPS_NO_DEVICE)
      GTEST_SKIP() << waiops_error_message();
    device = {cpu, waiops_device_release};
  }

  static bool isCpu() { return GetParam() == std::string_view("cpu"); }

  Tensor tensorOf(waiops_shape shape, Values values) {
    Tensor tensor = createTensor(device);
    waiops_buffer buffer = bufferOf(values);
    must(waiops_tensor_write(tensor.get(), &shape, &buffer));
    return tensor;
  }

  /// Decodes, and counts the dispatches and copies that are not of the Compute stage. Vulkan's are
  /// seen as they are recorded, so the session must not have had this memory before.
  static int extraPasses(const Session &session, waiops_shape shape, const Tensor &from,
                         const std::vector<Tensor> &to) {
    must(waiops_session_reshape(session.get(), &shape, 1, nullptr, 0));
    must(waiops_session_bind_input_tensor(session.get(), 0, from.get()));
    for (size_t index = 0; index < to.size(); ++index)
      must(waiops_session_bind_output_tensor(session.get(), index, to[index].get()));
    waiops_profile_options briefly{sizeof briefly, 1, 1};
    waiops_profile *profile = nullptr;
    auto compute = WAIOPS_INIT(waiops_profile_info);
    must(waiops_session_profile(session.get(), &briefly, &profile));
    must(waiops_profile_describe(profile, &compute));
    waiops_profile_release(profile);

    counts() = {};
    must(run(session));
    return counts().dispatches + counts().copies - static_cast<int>(compute.kernel_count);
  }

  std::mt19937_64 random = replayableRandom();
};

TEST_P(HandOver, CostsNothingWhereBothStoreTheTensorAlike) {
  // Pixels that are padded to a word, to a power of two, not at all, and to a multiple of 16.
  for (int64_t channels : {1, 5, 16, 20}) {
    SCOPED_TRACE(channels);
    Model model = loadModel(device, layer(channels, 0, 100));
    waiops_shape shape{channels, 9, 13};
    Values expected = randomValues(random, elementsOf(shape), 0, 100);
    Tensor tensor = createTensor(device);
    ASSERT_OK(decode(createSession(model), shape, tensorOf(shape, expected), tensor));
    for (int link = 0; link < 2; ++link)
      EXPECT_EQ(extraPasses(createSession(model), shape, tensor, {tensor}), 0);
    for (int link = 0; link < 3; ++link)
      expected = decode(createSession(model), shape, expected);
    EXPECT_EQ(valuesOf(tensor), expected);
    EXPECT_NE(expected, Values(expected.size(), expected[0]));
  }
}

TEST_P(HandOver, GivesTheSameBitsBetweenAnyTwoEncodingsAndBundles) {
  struct Consumer {
    int64_t lo, hi;
    int conversions;
  };
  // The same; with an offset; in two bytes; in eight; and checked, as the bound is 0..100.
  const Consumer consumers[] = {
      {0, 100, 0}, {0, 255, 1}, {-1000, 1000, 1}, {-(1L << 40), 1L << 40, 1}, {0, 99, 1}};
  for (int64_t channels : {1, 20}) {
    waiops_shape shape{channels, 19, 15};
    Values x = randomValues(random, elementsOf(shape), 0, 33);
    std::vector<uint8_t> producer =
        compile(device, graphOf(inputOf("x", channels, 0, 50),
                                R"({"op": "add", "in": ["x", "x"], "out": ["y"]})"));
    Tensor held = createTensor(device), dense = createTensor(device), y = createTensor(device);
    ASSERT_OK(decode(createSession(loadModel(device, producer)), shape, tensorOf(shape, x), held));
    ASSERT_OK(decode(createSession(loadModel(device, withoutHeld(producer))), shape,
                     tensorOf(shape, x), dense));
    for (int64_t &value : x)
      value *= 2;

    for (auto [lo, hi, conversions] : consumers) {
      SCOPED_TRACE(joinText(channels, " channels of ", lo, "..", hi));
      std::vector<uint8_t> bundle = compile(device, tripler(channels, lo, hi));
      Model current = loadModel(device, bundle), older = loadModel(device, withoutHeld(bundle));
      int strayReports = hi < 100 && !isCpu() ? 1 : 0;
      auto expectPasses = [&](const Model &model, const Tensor &from, int passes) {
        EXPECT_EQ(extraPasses(createSession(model), shape, from, {y}), passes + strayReports);
        EXPECT_EQ(valuesOf(y), tripled(x));
      };
      expectPasses(current, held, conversions);
      expectPasses(current, dense, conversions + 1);
      expectPasses(older, held, 3);
      expectPasses(older, dense, conversions + 2);
    }
  }
}

TEST_P(HandOver, ChecksEveryElementAndNoPadding) {
  constexpr waiops_shape kShape{3, 40, 7};
  Session producer = createSession(loadModel(device, tripler(3, -40, 40)));
  std::vector<uint8_t> bundle = compile(device, tripler(3, 30, 30 + 3));
  Tensor between = createTensor(device), y = createTensor(device);
  for (const std::vector<uint8_t> &each : {bundle, withoutHeld(bundle)}) {
    Session consumer = createSession(loadModel(device, each));
    Values x = randomValues(random, elementsOf(kShape), 10, 11);
    ASSERT_OK(decode(producer, kShape, tensorOf(kShape, x), between));
    ASSERT_OK(decode(consumer, kShape, between, y));
    EXPECT_EQ(valuesOf(y), tripled(tripled(x)));

    // The first in (C, H, W) order is not the first in memory.
    x[2 * 280] = 9;
    x[280 + 38 * 7 + 2] = 12;
    ASSERT_OK(decode(producer, kShape, tensorOf(kShape, x), between));
    EXPECT_FAILS(decode(consumer, kShape, between, y), WAIOPS_FIELD_RANGE,
                 "36 at channel 1, row 38, column 2");
  }
}

TEST_P(HandOver, ServesOutputsThatAreInputsOrStatesOrAreReadAgain) {
  // `last` and `before` are a delay line. Later kernels read `a`, and `b` takes a used buffer.
  auto state = [](const char *name, const char *next) {
    return inputOf(name, 3, 0, 27, joinText(R"(, "state": {"like": "x", "next": ")", next, "\"}"));
  };
  auto sum = [](const char *from, const char *to) {
    return joinText(R"({"op": "conv", "channels": 3, "groups": 3, "kernel": [1, 2], "pad": [0, 0, 0,
                        1], "weights": [1, 1, 1, 1, 1, 1], "in": [")",
                    from, R"("], "out": [")", to, "\"]}");
  };
  std::string graph =
      joinText(R"({"format": "waiops/1", "outputs": ["x", "before", "a", "b"], "inputs": [)",
               inputOf("x", 3, 0, 27), ",", state("last", "x"), ",", state("before", "last"),
               R"(], "ops": [)", sum("before", "a"), ",", sum("a", "t"), ",", sum("t", "u"), ",",
               sum("u", "b"), "]}");
  constexpr waiops_shape kShape{3, 4, 5};
  std::vector<uint8_t> bundle = compile(device, graph);
  Session session = createSession(loadModel(device, bundle));
  Session older = createSession(loadModel(device, withoutHeld(bundle)));
  Session producer = createSession(loadModel(device, tripler(3, 0, 9)));

  std::vector<std::vector<Tensor>> found(6), wanted(6);
  std::vector<Tensor> frames;
  for (size_t frame = 0; frame < found.size(); ++frame) {
    Values x = randomValues(random, elementsOf(kShape), 0, 9);
    Tensor dense = tensorOf(kShape, tripled(x)), &held = frames.emplace_back(createTensor(device));
    ASSERT_OK(decode(producer, kShape, tensorOf(kShape, x), held));
    for (int output = 0; output < 4; ++output)
      for (auto *all : {&found, &wanted})
        (*all)[frame].push_back(createTensor(device));
    extraPasses(older, kShape, dense, wanted[frame]);
    int passes = extraPasses(session, kShape, frame == 2 ? dense : held, found[frame]);
    // The first decode uploads and imports the states' `init`.
    EXPECT_TRUE(frame == 0 || (passes == 0) == (frame != 2)) << frame << ": " << passes;
  }
  // Only now, so as to see that no later decode has written to what was shared.
  for (size_t frame = 0; frame < found.size(); ++frame)
    for (int output = 0; output < 4; ++output)
      EXPECT_EQ(valuesOf(found[frame][output]), valuesOf(wanted[frame][output]))
          << "frame " << frame << ", output " << output;
  EXPECT_EQ(valuesOf(found[5][1]), valuesOf(frames[3]));
}

TEST_P(HandOver, KeepsAStateThatIsAlsoAnOutputOnce) {
  constexpr waiops_shape kShape{3, 4, 5};
  Session producer = createSession(loadModel(device, tripler(3, 0, 85)));
  Session sum = createSession(loadModel(device, runningSum(3)));
  Tensor x = createTensor(device), y = createTensor(device);
  ASSERT_OK(decode(producer, kShape, tensorOf(kShape, Values(elementsOf(kShape), 80)), x));
  ASSERT_OK(decode(sum, kShape, x, y));
  EXPECT_EQ(extraPasses(sum, kShape, x, {y}), 0);
  EXPECT_EQ(valuesOf(y), Values(elementsOf(kShape), 1 + 2 * 240));
}

TEST_P(HandOver, StillRaisesAGuardThatAnImportWatches) {
  constexpr int64_t kMost = 1 << 30;
  constexpr waiops_shape kShape{8, 2, 3};
  Session producer = createSession(loadModel(device, tripler(8, -kMost / 3, kMost / 3)));
  Session consumer = createSession(loadModel(
      device, graphOf(inputOf("x", 8, -kMost, kMost),
                      R"({"op": "conv", "in": ["x"], "out": ["y"], "channels": 1, "kernel": [1, 1],
                          "weights": [1, 1, 1, 1, 1, 1, 1, 1]})")));
  for (int64_t value : {int64_t{5}, kMost / 3}) {
    Tensor tensor = tensorOf(kShape, Values(elementsOf(kShape), value));
    ASSERT_OK(decode(producer, kShape, tensor, tensor));
    ASSERT_OK(decode(consumer, kShape, tensor, tensor));
    EXPECT_EQ(valuesOf(tensor), Values(6, 24 * value));
  }
}

INSTANTIATE_TEST_SUITE_P(, HandOver, testing::Values("cpu", "vulkan"));

} // namespace
} // namespace waiops::harness
