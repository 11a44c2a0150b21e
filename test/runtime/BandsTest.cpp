// Decodes in bands, beside the same decodes run whole.
#include "test/runtime/Harness.h"

namespace waiops::harness {
namespace {

constexpr waiops_shape kShape = {2, 997, 9}, kTall = {2, 4001, 9};
constexpr uint64_t kCap = 12 << 10;

/// Halves the picture, blurs and doubles it, and adds that to a state.
std::string filterWithState() {
  const char *state = R"(, "state": {"next": "y", "like": "x", "init": 3})";
  return graphOf(inputOf("x", 2, -9, 9) + "," + inputOf("s", 2, -999, 999, state), R"(
      {"op": "conv", "in": ["x"], "out": ["a"], "channels": 1, "kernel": [3, 1], "stride": [2, 1],
       "pad": [1, 0, 1, 0], "weights": [1, 2, 3, -1, -3, 2]},
      {"op": "max_pool", "in": ["a"], "out": ["b"], "kernel": [3, 3], "pad": [1, 1, 1, 1]},
      {"op": "conv_transpose", "in": ["b"], "out": ["c"], "channels": 2, "kernel": [3, 1],
       "stride": [2, 1], "weights": [1, -2, 1, 2, 1, -3]},
      {"op": "crop_to", "in": ["c", "x"], "out": ["d"]},
      {"op": "add", "in": ["d", "s"], "out": ["e"]},
      {"op": "clamp", "in": ["e"], "out": ["y"], "lo": -999, "hi": 999})");
}

struct InBands : OnEachBackEnd {
  void SetUp() override {
    OnEachBackEnd::SetUp();
    if (IsSkipped())
      return;
    model = loadModel(device, filterWithState());
    whole = createSession(model);
    banded = capped();
  }
  void TearDown() override {
    banded = whole = nullptr;
    model = nullptr;
    OnEachBackEnd::TearDown();
  }

  Session capped(waiops_session_options options = WAIOPS_INIT(waiops_session_options),
                 uint64_t cap = kCap) {
    options.memory_cap = cap;
    options.poison = 1;
    waiops_session *session = nullptr;
    must(waiops_session_create(model.get(), &options, &session));
    return {session, waiops_session_release};
  }

  /// No buffer holds a state of kTall.
  Device deviceWithSmallBuffers() {
    auto options = WAIOPS_INIT(waiops_device_options);
    options.max_buffer_bytes = 64 << 10;
    waiops_device *opened = nullptr;
    must(context ? waiops_device_open(context.get(), 0, &options, &opened)
                 : waiops_device_open_cpu(&options, &opened));
    return {opened, waiops_device_release};
  }

  static waiops_memory_info memoryOf(const Session &session) {
    auto memory = WAIOPS_INIT(waiops_memory_info);
    must(waiops_session_memory(session.get(), &memory));
    return memory;
  }

  Values picture(waiops_shape shape = kShape) {
    return randomValues(random, elementsOf(shape), -9, 9);
  }

  std::mt19937_64 random = replayableRandom();
  Model model;
  Session whole, banded;
};

TEST_P(InBands, CarryTheirStateAndKeepToTheCapAtEverySize) {
  for (waiops_shape shape : {kShape, {2, 3, 2}, {2, 1400, 5}}) {
    for (const Session &session : {whole, banded})
      must(waiops_session_reset_state(session.get()));
    for (int frame = 0; frame < 3; ++frame) {
      Values x = picture(shape);
      EXPECT_EQ(decode(banded, shape, x), decode(whole, shape, x));
    }
    EXPECT_LE(memoryOf(banded).peak_bytes, kCap);
    EXPECT_EQ(memoryOf(banded).bands > 1, shape.height > 3);
    EXPECT_EQ(memoryOf(whole).bands, 1);
  }
}

TEST_P(InBands, TakeAndGiveTensorsAndCheckThem) {
  Tensor x = createTensor(device), y = createTensor(device), wanted = createTensor(device);
  Values values = picture();
  waiops_buffer buffer = bufferOf(values);
  must(waiops_tensor_write(x.get(), &kShape, &buffer));
  for (int frame = 0; frame < 2; ++frame) {
    ASSERT_OK(decode(whole, kShape, x, wanted));
    ASSERT_OK(decode(banded, kShape, x, y));
    EXPECT_EQ(valuesOf(y), valuesOf(wanted));
  }
  EXPECT_GT(memoryOf(banded).bands, 1);
  values[(997 + 900) * 9 + 4] = 10;
  must(waiops_tensor_write(x.get(), &kShape, &buffer));
  EXPECT_FAILS(decode(banded, kShape, x, y), WAIOPS_FIELD_RANGE, "channel 1, row 900, column 4");
  EXPECT_EQ(valuesOf(y), valuesOf(wanted));
}

TEST_P(InBands, WriteNothingAndKeepTheStateWhenCancelledHalfWay) {
  double limit = 0.5;
  auto options = WAIOPS_INIT(waiops_session_options);
  options.progress = [](void *at, double done) -> int {
    return done >= *static_cast<double *>(at);
  };
  options.progress_data = &limit;
  Session session = capped(options);
  Values x = picture(), y(x.size(), 77);
  waiops_buffer from = bufferOf(x), to = bufferOf(y);
  must(waiops_session_reshape(session.get(), &kShape, 1, nullptr, 0));
  must(waiops_session_bind_input(session.get(), 0, &from));
  must(waiops_session_bind_output(session.get(), 0, &to));
  EXPECT_EQ(run(session), WAIOPS_CANCELLED);
  EXPECT_EQ(y, Values(x.size(), 77));
  limit = 2;
  EXPECT_EQ(decode(session, kShape, x), decode(whole, kShape, x));
}

TEST_P(InBands, SayWhenTheThinnestIsTooLarge) {
  waiops_shape wide = {2, 97, 900};
  EXPECT_FAILS(waiops_session_reshape(banded.get(), &wide, 1, nullptr, 0), WAIOPS_DEVICE_LIMIT,
               "even in the thinnest bands");
  Values x = picture();
  EXPECT_EQ(decode(banded, kShape, x), decode(whole, kShape, x));
}

TEST_P(InBands, NameTheLeastCapThatWouldDo) {
  waiops_shape wide = {2, 97, 900};
  EXPECT_FAILS(waiops_session_reshape(banded.get(), &wide, 1, nullptr, 0), WAIOPS_DEVICE_LIMIT,
               "a band has the whole width");
  std::string message = waiops_error_message();
  uint64_t least = std::stoull(message.substr(message.rfind(' ')));
  for (uint64_t cap : {least - 1, least})
    EXPECT_EQ(waiops_session_reshape(capped({sizeof(waiops_session_options)}, cap).get(), &wide, 1,
                                     nullptr, 0),
              cap == least ? WAIOPS_OK : WAIOPS_DEVICE_LIMIT);
}

TEST_P(InBands, KeepOnTheHostAStateThatPassesTheDevicesBuffers) {
  Device small = deviceWithSmallBuffers();
  Model limited = loadModel(small, filterWithState());
  Session session = createSession(limited);
  for (int frame = 0; frame < 3; ++frame) {
    Values x = picture(kTall);
    EXPECT_EQ(decode(session, kTall, x), decode(whole, kTall, x));

    size_t size = 0;
    must(waiops_session_save_state(session.get(), nullptr, 0, &size));
    std::vector<uint8_t> saved(size);
    must(waiops_session_save_state(session.get(), saved.data(), size, &size));
    if (frame == 1)
      must(waiops_session_restore_state((session = createSession(limited)).get(), saved.data(),
                                        size));
  }
  EXPECT_GT(memoryOf(session).bands, 1);
  EXPECT_EQ(waiops_session_get_state(session.get(), 0, createTensor(small).get()),
            WAIOPS_DEVICE_LIMIT);
}

TEST_P(InBands, RefuseATensorThatPassesTheDevicesBuffersBeforeAnyWork) {
  Device small = deviceWithSmallBuffers();
  Session session = createSession(loadModel(small, filterWithState()));
  Values x = picture(kTall);
  waiops_buffer from = bufferOf(x);
  must(waiops_session_reshape(session.get(), &kTall, 1, nullptr, 0));
  must(waiops_session_bind_input(session.get(), 0, &from));
  must(waiops_session_bind_output_tensor(session.get(), 0, createTensor(small).get()));
  EXPECT_FAILS(waiops_session_submit(session.get()), WAIOPS_DEVICE_LIMIT, "bind host memory");
}

TEST_P(InBands, HandTheirStateToATensorAndToAWholeDecode) {
  Values x = picture(), y = decode(banded, kShape, x);
  decode(whole, kShape, x);
  Tensor state = createTensor(device);
  must(waiops_session_get_state(banded.get(), 0, state.get()));
  EXPECT_EQ(valuesOf(state), y);
  Session next = createSession(model);
  must(waiops_session_set_state(next.get(), 0, state.get()));
  EXPECT_EQ(decode(next, kShape, x), decode(whole, kShape, x));
}

INSTANTIATE_TEST_SUITE_P(, InBands, testing::Values("cpu", "vulkan"));

} // namespace
} // namespace waiops::harness
