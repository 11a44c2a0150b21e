// The C API on a real Vulkan device, under the validation layer where it is installed.
#include "runtime/core/Target.h"
#include "runtime/include/waiops.h"
#include "test/runtime/Samples.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <thread>

#define ASSERT_OK(call) ASSERT_EQ(call, WAIOPS_OK) << waiops_error_message()
#define EXPECT_FAILS(call, status, words)                                                          \
  do {                                                                                             \
    EXPECT_EQ(call, status);                                                                       \
    EXPECT_THAT(waiops_error_message(), testing::HasSubstr(words));                                \
  } while (false)

namespace waiops {
namespace {

using namespace samples;
using testing::ElementsAre;

template <class T> waiops_buffer bufferOf(std::vector<T> &elements) {
  waiops_type type = sizeof(T) == 2 ? WAIOPS_INT16 : WAIOPS_INT32;
  return {sizeof(waiops_buffer), type, elements.data(), elements.size() * sizeof(T)};
}

/// A session on rows of one channel.
struct Sequence {
  Sequence(waiops_model *model, waiops_session_options options = {.poison = 1}) {
    options.struct_size = sizeof options;
    EXPECT_EQ(waiops_session_create(model, &options, &session), WAIOPS_OK);
  }
  ~Sequence() { waiops_session_release(session); }

  waiops_status bind(std::vector<int16_t> row, int64_t rounds = 0) {
    x = std::move(row);
    y.assign(x.size(), -1);
    waiops_shape shape = {1, 1, static_cast<int64_t>(x.size())};
    waiops_buffer in = bufferOf(x), out = bufferOf(y);
    waiops_status status = waiops_session_reshape(session, &shape, 1, &rounds, 1);
    status = status ? status : waiops_session_bind_input(session, 0, &in);
    return status ? status : waiops_session_bind_output(session, 0, &out);
  }

  waiops_status decode(std::vector<int16_t> row, int64_t rounds = 0) {
    waiops_status status = bind(std::move(row), rounds);
    status = status ? status : waiops_session_submit(session);
    return status ? status : waiops_session_wait(session);
  }

  waiops_session *session = nullptr;
  std::vector<int16_t> x;
  std::vector<int32_t> y;
};

class Api : public testing::Test {
protected:
  void SetUp() override {
    ASSERT_OK(waiops_context_create(nullptr, &context));
    if (waiops_context_device_count(context) == 0)
      GTEST_SKIP() << "there is no Vulkan device";
    ASSERT_OK(open({}));
    ASSERT_OK(load(accumulator()));
  }

  void TearDown() override {
    waiops_device_release(device);
    waiops_model_release(model);
    EXPECT_EQ(waiops_context_check(context), WAIOPS_OK) << waiops_error_message();
    waiops_context_release(context);
  }

  waiops_status open(waiops_device_options options) {
    options.struct_size = sizeof options;
    waiops_device_release(device);
    return waiops_device_open(context, 0, &options, &device);
  }

  waiops_status loadInto(waiops_model **into, fb::BundleT contents, waiops_model_options options) {
    options.struct_size = sizeof options;
    std::vector<uint8_t> bytes = sealBundle(contents);
    waiops_bundle *bundle = nullptr;
    waiops_status status = waiops_bundle_open(bytes.data(), bytes.size(), &bundle);
    status = status ? status : waiops_model_load(device, bundle, &options, into);
    waiops_bundle_release(bundle);
    return status;
  }

  waiops_status load(fb::BundleT contents, waiops_model_options options = {}) {
    waiops_model_release(std::exchange(model, nullptr));
    return loadInto(&model, std::move(contents), options);
  }

  waiops_model_info modelInfo() {
    auto info = WAIOPS_INIT(waiops_model_info);
    EXPECT_EQ(waiops_model_describe(model, &info), WAIOPS_OK);
    return info;
  }

  waiops_context *context = nullptr;
  waiops_device *device = nullptr;
  waiops_model *model = nullptr;
};

TEST_F(Api, StateAdvancesOnlyOnSuccess) {
  Sequence run(model);
  ASSERT_OK(run.decode({1, 2, 3}));
  EXPECT_THAT(run.y, ElementsAre(48, 7, 8));
  EXPECT_FAILS(run.decode({0, 201, 0}), WAIOPS_FIELD_RANGE, "201 at channel 0, row 0, column 1");
  EXPECT_STREQ(waiops_error_site(), "input:0");
  EXPECT_THAT(run.y, ElementsAre(-1, -1, -1));
  EXPECT_FAILS(run.decode({0, 0}), WAIOPS_GEOMETRY_MISMATCH, "sides 2 and 3 differ");
  ASSERT_OK(run.decode({-100, 0, 200}, 1));
  EXPECT_THAT(run.y, ElementsAre(-113, 22, 625));
  for (int repeat = 0; repeat < 3; ++repeat) {
    ASSERT_OK(waiops_session_submit(run.session));
    ASSERT_OK(waiops_session_wait(run.session));
  }
  EXPECT_EQ(run.y[1], 607);
  ASSERT_OK(waiops_session_reset_state(run.session));
  ASSERT_OK(run.decode({0, 1}));
  EXPECT_THAT(run.y, ElementsAre(47, 6));
}

TEST_F(Api, StateMovesBetweenSessions) {
  Sequence from(model), to(model);
  std::vector<int32_t> state(2);
  waiops_buffer buffer = bufferOf(state);
  EXPECT_FAILS(waiops_session_read_state(from.session, 0, &buffer), WAIOPS_USAGE, "no value yet");
  ASSERT_OK(from.decode({1, 2}));
  waiops_shape shape, wrong = {2, 1, 1};
  ASSERT_OK(waiops_session_state_shape(from.session, 0, &shape));
  ASSERT_OK(waiops_session_read_state(from.session, 0, &buffer));
  EXPECT_THAT(state, ElementsAre(48, 7));

  ASSERT_OK(to.decode({0, 0, 0}));
  EXPECT_FAILS(waiops_session_write_state(to.session, 0, &wrong, &buffer), WAIOPS_MODEL_MISMATCH,
               "2 channels");
  ASSERT_OK(waiops_session_write_state(to.session, 0, &shape, &buffer));
  EXPECT_FAILS(waiops_session_submit(to.session), WAIOPS_USAGE, "sides have changed");
  ASSERT_OK(to.decode({1, 1}));
  EXPECT_THAT(to.y, ElementsAre(91, 8));
}

TEST_F(Api, StateKeepsItsOwnSides) {
  fb::BundleT bundle = accumulator();
  bundle.signature->shapes->conditions.clear();
  fb::VariantT &variant = *bundle.variants[0];
  variant.buffers[Total]->bytes = leaf(variant.expressions, fb::Operation::Constant, 64);
  ASSERT_OK(load(std::move(bundle)));
  Sequence run(model);
  ASSERT_OK(run.decode({1, 2, 3}));
  ASSERT_OK(run.decode({1, 1}));
  EXPECT_THAT(run.y, ElementsAre(91, 8));
  ASSERT_OK(run.decode({1, 1, 1, 1}));
  EXPECT_EQ(run.y[1], 9);
  EXPECT_NE(run.y[3], 1) << "what lies past the state is poison, and not zero";
}

TEST_F(Api, CallsOutOfOrderAndBadBuffersAreUsageErrors) {
  Sequence run(model);
  std::vector<int16_t> small(1);
  waiops_buffer buffer = bufferOf(small);
  EXPECT_FAILS(waiops_session_submit(run.session), WAIOPS_USAGE, "reshape");
  EXPECT_FAILS(waiops_session_bind_input(run.session, 0, &buffer), WAIOPS_USAGE, "reshape");
  EXPECT_FAILS(waiops_session_wait(run.session), WAIOPS_USAGE, "submit");
  waiops_shape shape = {1, 1, 2};
  int64_t rounds = 0;
  ASSERT_OK(run.bind({1, 2}));
  ASSERT_OK(waiops_session_reshape(run.session, &shape, 1, &rounds, 1));
  EXPECT_FAILS(waiops_session_submit(run.session), WAIOPS_USAGE, "not bound");
  EXPECT_FAILS(waiops_session_bind_input(run.session, 0, &buffer), WAIOPS_USAGE, "needs 4");
  EXPECT_FAILS(waiops_session_bind_input(run.session, 1, &buffer), WAIOPS_USAGE, "no input 1");
  EXPECT_FAILS(waiops_session_bind_output(run.session, 0, &buffer), WAIOPS_USAGE, "int16");
  ASSERT_OK(run.bind({1, 2}));
  ASSERT_OK(waiops_session_submit(run.session));
  EXPECT_FAILS(waiops_session_submit(run.session), WAIOPS_USAGE, "wait");
  EXPECT_FAILS(run.bind({1, 2}), WAIOPS_USAGE, "wait");
  EXPECT_FAILS(waiops_session_reset_state(run.session), WAIOPS_USAGE, "wait");
}

TEST_F(Api, TakesTheFirstVariantThatWorks) {
  auto make = [] {
    fb::BundleT bundle = accumulator({"huge", "probed", "wrong", "good", "last"});
    bundle.variants[0]->target = toJson({.name = "huge", .sharedBytes = 1 << 30});
    addProbe(*bundle.variants[1], 8);
    bundle.variants[2]->constants = {3};
    addProbe(*bundle.variants[3], 7);
    return bundle;
  };
  ASSERT_OK(load(make()));
  EXPECT_STREQ(modelInfo().variant, "good");
  EXPECT_STREQ(modelInfo().passed_over, "huge: it needs 1073741824 bytes of shared memory\n"
                                        "probed: its probe gives 7 at word 0, and it relies on 8\n"
                                        "wrong: it fails the known-answer test");
  EXPECT_EQ(modelInfo().resident_bytes, 16) << "the source and the constants are freed";
  ASSERT_OK(load(make(), {.skip_known_answer = 1}));
  EXPECT_STREQ(modelInfo().variant, "wrong");
  EXPECT_FAILS(load(make(), {.variant = "wrong"}), WAIOPS_DEVICE_FAILED, "known-answer");
  EXPECT_FAILS(load(make(), {.variant = "huge"}), WAIOPS_NO_DEVICE, "shared memory");
  EXPECT_FAILS(load(make(), {.variant = "absent"}), WAIOPS_USAGE, "'good', 'last'");
}

TEST_F(Api, ADeviceCanBeRestricted) {
  ASSERT_OK(open({.target = "vulkan-base"}));
  EXPECT_EQ(waiops_device_target(device), toJson(namedTargets().front()));
  EXPECT_FAILS(waiops_device_supports(device, "vulkan-dot"), WAIOPS_NO_DEVICE, "64-bit");
  ASSERT_OK(load(accumulator()));
  EXPECT_FAILS(open({.target = R"({"name": "t", "shared_bytes": 100000000})"}), WAIOPS_NO_DEVICE,
               "shared memory");
  EXPECT_FAILS(waiops_device_open(context, 99, nullptr, &device), WAIOPS_NO_DEVICE, "device 99");
}

TEST_F(Api, TooMuchIsADeviceLimitAndTheSessionLivesOn) {
  auto row = [](size_t size) { return std::vector<int16_t>(size, 1); };
  Sequence capped(model, {.memory_cap = 400});
  EXPECT_FAILS(capped.decode(row(101)), WAIOPS_DEVICE_LIMIT, "404 bytes");
  ASSERT_OK(capped.decode(row(100)));
  auto memory = WAIOPS_INIT(waiops_memory_info);
  ASSERT_OK(waiops_session_memory(capped.session, &memory));
  EXPECT_EQ(memory.peak_bytes, 400);
  EXPECT_EQ(memory.device_bytes, 7 * 400 + 16);

  fb::BundleT bundle = accumulator();
  bundle.variants[0]->limits.emplace_back(1000, bundle.variants[0]->buffers[X]->bytes);
  ASSERT_OK(open({.max_buffer_bytes = 512}));
  ASSERT_OK(load(std::move(bundle)));
  Sequence run(model);
  EXPECT_FAILS(run.decode(row(251)), WAIOPS_DEVICE_LIMIT, "the most is 1000");
  EXPECT_FAILS(run.decode(row(129)), WAIOPS_DEVICE_LIMIT, "limit is 512");
  ASSERT_OK(run.decode(row(128)));
  EXPECT_EQ(run.y.back(), 6);
}

TEST_F(Api, RunsPast65535Workgroups) {
  Sequence run(model);
  ASSERT_OK(run.decode(std::vector<int16_t>(70001, 2)));
  EXPECT_EQ(std::ranges::count(run.y, 7), 70000);
}

TEST_F(Api, ALongLoopIsRightOrIsReported) {
  auto info = WAIOPS_INIT(waiops_device_info);
  ASSERT_OK(waiops_context_device_info(context, 0, &info));
  Sequence run(model);
  if (std::string_view(info.quirks).find("loops") != std::string_view::npos) {
    EXPECT_FAILS(run.decode({0, 0}, 70000), WAIOPS_DEVICE_LIMIT, "loop");
    ASSERT_OK(run.decode({0, 0}, 1));
    EXPECT_EQ(run.y[1], 16);
    return;
  }
  uint32_t expected = 5;
  for (int round = 0; round < 70000; ++round)
    expected = 3 * expected + 1;
  ASSERT_OK(run.decode({0, 0}, 70000));
  EXPECT_EQ(static_cast<uint32_t>(run.y[1]), expected);
}

TEST_F(Api, ATimeOutLeavesTheStateAndTheDeviceRecovers) {
  Sequence hasty(model, {.timeout_ms = 1}), patient(model);
  // Hundreds of milliseconds of work, even where the driver cuts each loop short.
  std::vector<int16_t> row(300);
  EXPECT_FAILS(hasty.decode(row, 50000), WAIOPS_DEVICE_FAILED, "within 1 ms");
  waiops_shape shape;
  ASSERT_OK(waiops_session_state_shape(hasty.session, 0, &shape));
  EXPECT_EQ(shape.channels, 0);
  // Under validation, the device would report what this leaked.
  waiops_session_release(std::exchange(hasty.session, nullptr));
  while (patient.decode({1, 2}) != WAIOPS_OK) {
    ASSERT_THAT(waiops_error_message(), testing::HasSubstr("still busy"));
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  EXPECT_THAT(patient.y, ElementsAre(48, 7));
}

TEST_F(Api, AMissingBarrierFailsUnderValidation) {
  if (!std::getenv("WAIOPS_VALIDATE"))
    GTEST_SKIP() << "the validation layer is off";
  fb::BundleT bundle = accumulator({"lying", "honest"});
  for (auto &dispatch : bundle.variants[0]->dispatches)
    if (dispatch->stage == fb::Stage::Compute)
      dispatch->bindings[2] = {Y, false};
  EXPECT_FAILS(load(std::move(bundle)), WAIOPS_DEVICE_FAILED, "SYNC-HAZARD");
}

TEST_F(Api, ThreadsShareADeviceAndAModel) {
  std::vector<std::jthread> threads;
  for (int16_t number = 0; number < 4; ++number)
    threads.emplace_back([&, number] {
      waiops_model *own = nullptr;
      ASSERT_OK(loadInto(&own, accumulator(), {}));
      Sequence first(model), second(own);
      waiops_model_release(own);
      for (int step = 1; step <= 10; ++step) {
        ASSERT_OK(first.bind({0, number}));
        ASSERT_OK(waiops_session_submit(first.session));
        ASSERT_OK(second.decode({0, 1}));
        ASSERT_OK(waiops_session_wait(first.session));
        EXPECT_EQ(first.y[1], 5 + step * number);
        EXPECT_EQ(second.y[1], 5 + step);
      }
    });
}

TEST_F(Api, ProfilesTheComputeStageAndKeepsTheState) {
  Sequence run(model);
  ASSERT_OK(run.decode({1, 2, 3}));
  waiops_profile_options options = {sizeof options, 1, 1};
  waiops_profile *profile = nullptr;
  ASSERT_OK(waiops_session_profile(run.session, &options, &profile));
  auto info = WAIOPS_INIT(waiops_profile_info);
  auto kernel = WAIOPS_INIT(waiops_kernel_info);
  ASSERT_OK(waiops_profile_describe(profile, &info));
  ASSERT_OK(waiops_profile_kernel_info(profile, 0, &kernel));
  EXPECT_GT(info.median_us, 0);
  EXPECT_GE(info.p95_us, info.median_us);
  EXPECT_EQ(info.kernel_count, 2);
  EXPECT_STREQ(kernel.name, "add");
  EXPECT_EQ(kernel.workgroups, 3);
  EXPECT_EQ(kernel.bytes_moved, 12);
  waiops_profile_release(profile);
  ASSERT_OK(run.decode({0, 0, 0}));
  EXPECT_THAT(run.y, ElementsAre(90, 7, 8));
}

TEST_F(Api, KeepsPipelinesOnDisk) {
  const char *folder = WAIOPS_TEST_KERNELS "/pipelines";
  std::filesystem::remove_all(folder);
  for (int time = 0; time < 3; ++time) {
    ASSERT_OK(open({.cache_directory = folder}));
    ASSERT_OK(load(accumulator()));
  }
  EXPECT_FALSE(std::filesystem::is_empty(folder));
}

} // namespace
} // namespace waiops
