// Buffers, workspaces, tensors and state, with compiled graphs.
#include "test/runtime/Harness.h"

#include <thread>

namespace waiops::harness {
namespace {

constexpr waiops_shape kShape = {3, 5, 7}, kRow = {1, 1, 3};

struct Sessions : OnEachBackEnd {
  Session start(const std::string &graph) { return createSession(loadModel(device, graph)); }

  Tensor tensorOf(waiops_shape shape, Values values) {
    Tensor tensor = createTensor(device);
    waiops_buffer buffer = bufferOf(values);
    must(waiops_tensor_write(tensor.get(), &shape, &buffer));
    return tensor;
  }

  static Values boundOf(const Tensor &tensor) {
    auto info = WAIOPS_INIT(waiops_tensor_info);
    must(waiops_tensor_describe(tensor.get(), &info));
    return {info.lo, info.hi};
  }

  static std::vector<uint8_t> save(const Session &session) {
    size_t size = 0;
    must(waiops_session_save_state(session.get(), nullptr, 0, &size));
    std::vector<uint8_t> bytes(size);
    EXPECT_FAILS(waiops_session_save_state(session.get(), bytes.data(), size - 1, &size),
                 WAIOPS_USAGE, "room");
    must(waiops_session_save_state(session.get(), bytes.data(), size, &size));
    return bytes;
  }

  std::mt19937_64 random = replayableRandom();
};

TEST_P(Sessions, TakeBuffersOfEveryTypeAndArrangement) {
  Session session = start(tripler(3, 0, 40));
  Tensor tensor = createTensor(device);
  ASSERT_OK(waiops_session_reshape(session.get(), &kShape, 1, nullptr, 0));
  for (int type = WAIOPS_INT8; type <= WAIOPS_UINT64; ++type)
    for (const Arrangement &way : arrangementsOf(static_cast<waiops_type>(type), kShape)) {
      Values x = randomValues(random, elementsOf(kShape), 0, 40);
      std::vector<uint8_t> source = way.bytesWith(x), result = way.bytesWith({});
      waiops_buffer from = way.bufferIn(source), to = way.bufferIn(result);
      ASSERT_OK(waiops_session_bind_input(session.get(), 0, &from));
      ASSERT_OK(waiops_session_bind_output(session.get(), 0, &to));
      ASSERT_OK(run(session));
      EXPECT_EQ(result, way.bytesWith(tripled(x))) << type << " " << way.rowStride;
      ASSERT_OK(waiops_tensor_write(tensor.get(), &kShape, &from));
      EXPECT_EQ(valuesOf(tensor), x);

      x[2 * 35 + 0] = x[35 + 4 * 7 + 6] = 41;
      std::ranges::copy(way.bytesWith(x), source.begin());
      EXPECT_FAILS(run(session), WAIOPS_FIELD_RANGE, "41 at channel 1, row 4, column 6");
    }
}

TEST_P(Sessions, RefuseStridesThatDoNotFit) {
  Session session = start(tripler(3, 0, 40));
  ASSERT_OK(waiops_session_reshape(session.get(), &kShape, 1, nullptr, 0));
  std::vector<int16_t> memory(200);
  auto bind = [&](size_t bytes, int64_t channel, int64_t row, int64_t column) {
    waiops_buffer buffer{sizeof buffer, WAIOPS_INT16, memory.data(), bytes, channel, row, column};
    return waiops_session_bind_output(session.get(), 0, &buffer);
  };
  ASSERT_OK(bind(238, 0, 16, 0));
  EXPECT_FAILS(bind(237, 0, 16, 0), WAIOPS_USAGE, "needs 238");
  ASSERT_OK(bind(400, 2, 0, 6));
  EXPECT_FAILS(bind(400, 2, 0, 4), WAIOPS_USAGE, "overlap");
  EXPECT_FAILS(bind(400, 0, 15, 0), WAIOPS_USAGE, "stride of 15");
  EXPECT_FAILS(bind(SIZE_MAX, INT64_MIN, 0, 0), WAIOPS_USAGE, "past any memory");
}

TEST_P(Sessions, ShareTheCallersWorkspace) {
  Model model = loadModel(device, runningSum(3));
  Session sessions[] = {createSession(model, true), createSession(model, true)};
  EXPECT_FAILS(waiops_session_bind_workspace(sessions[0].get(), nullptr, 0), WAIOPS_USAGE,
               "reshape");
  alignas(64) uint8_t memory[1 << 14];
  std::ranges::fill(memory, 7);
  Values x(elementsOf(kShape), 10), y(x.size());
  waiops_buffer from = bufferOf(x), to = bufferOf(y);
  auto needs = WAIOPS_INIT(waiops_memory_info);
  for (int step = 0; step < 4; ++step) {
    waiops_session *session = sessions[step % 2].get();
    ASSERT_OK(waiops_session_reshape(session, &kShape, 1, nullptr, 0));
    ASSERT_OK(waiops_session_memory(session, &needs));
    ASSERT_OK(waiops_session_bind_input(session, 0, &from));
    ASSERT_OK(waiops_session_bind_output(session, 0, &to));
    size_t bytes = needs.workspace_bytes;
    ASSERT_EQ(bytes == 0, context != nullptr);
    ASSERT_LT(bytes, sizeof memory);
    if (bytes != 0) {
      EXPECT_FAILS(waiops_session_submit(session), WAIOPS_USAGE, "workspace is not bound");
      EXPECT_FAILS(waiops_session_bind_workspace(session, memory, bytes - 1), WAIOPS_USAGE,
                   "needs");
      EXPECT_FAILS(waiops_session_bind_workspace(session, memory + 8, bytes), WAIOPS_USAGE,
                   "aligned");
    }
    ASSERT_OK(waiops_session_bind_workspace(session, memory, bytes));
    ASSERT_OK(run(sessions[step % 2]));
    EXPECT_EQ(y, Values(y.size(), 11 + step / 2 * 10));
  }
  auto untouched = [](uint8_t byte) { return byte == 7; };
  EXPECT_EQ(std::all_of(memory, memory + needs.workspace_bytes, untouched), context != nullptr);
  EXPECT_TRUE(std::all_of(memory + needs.workspace_bytes, std::end(memory), untouched));
}

TEST_P(Sessions, PassTensorsFromModelToModel) {
  // After the first, each takes its input as it is stored; in other bytes; with another offset; and
  // in 64 bits.
  const int64_t ranges[][2] = {{0, 9}, {0, 27}, {-1000, 1000}, {0, 255}, {-(1L << 40), 1L << 40}};
  std::vector<Session> chain;
  for (auto [lo, hi] : ranges)
    chain.push_back(start(tripler(3, lo, hi)));
  for (waiops_shape shape : {kShape, waiops_shape{3, 61, 97}}) {
    Values expected = randomValues(random, elementsOf(shape), 0, 9);
    Tensor tensor = tensorOf(shape, expected);
    for (size_t link = 0; link < chain.size(); ++link) {
      ASSERT_OK(decode(chain[link], shape, tensor, tensor));
      EXPECT_EQ(boundOf(tensor), (Values{3 * ranges[link][0], 3 * ranges[link][1]}));
      expected = tripled(expected);
      EXPECT_EQ(valuesOf(tensor), expected) << link;
    }
  }
}

TEST_P(Sessions, CheckATensorThatIsNotProvenInRange) {
  Session session = start(tripler(1, -10, 10));
  Tensor result = createTensor(device);
  EXPECT_FAILS(decode(session, kRow, result, result), WAIOPS_USAGE, "no value yet");
  Tensor within = tensorOf(kRow, {-10, 3, 10});
  EXPECT_EQ(boundOf(within), (Values{-10, 10}));
  EXPECT_FAILS(decode(session, {1, 3, 1}, within, result), WAIOPS_USAGE, "is 1x1x3");
  ASSERT_OK(decode(session, kRow, within, result));
  EXPECT_FAILS(decode(session, kRow, tensorOf(kRow, {0, 11, -11}), result), WAIOPS_FIELD_RANGE,
               "11 at channel 0, row 0, column 1");
  EXPECT_STREQ(waiops_error_site(), "input:0");
  EXPECT_FAILS(decode(session, kRow, tensorOf(kRow, {0, 0, 1L << 32}), result), WAIOPS_FIELD_RANGE,
               "4294967296 at channel 0, row 0, column 2");
  EXPECT_FAILS(decode(session, kRow, tensorOf(kRow, {12, 11, 11}), result), WAIOPS_FIELD_RANGE,
               "12 at");
  EXPECT_EQ(valuesOf(result), (Values{-30, 9, 30})) << "a failure leaves the output as it was";

  waiops_device *cpu = nullptr;
  if (waiops_device_open_cpu(nullptr, &cpu) == WAIOPS_OK) {
    Tensor foreign = createTensor({cpu, waiops_device_release});
    EXPECT_FAILS(decode(session, kRow, within, foreign), WAIOPS_USAGE, "another waiops_device");
  }
}

TEST_P(Sessions, ShareStateWithTensors) {
  Session sum = start(runningSum(1)), producer = start(tripler(1, 0, 40));
  Tensor tensor = tensorOf(kRow, {1, 2, 3}), kept = createTensor(device);
  EXPECT_FAILS(waiops_session_get_state(sum.get(), 0, kept.get()), WAIOPS_USAGE, "no value yet");
  ASSERT_OK(decode(producer, kRow, tensor, tensor));
  ASSERT_OK(waiops_session_set_state(sum.get(), 0, tensor.get()));
  ASSERT_OK(decode(producer, kRow, tensor, tensor));
  EXPECT_EQ(decode(sum, kRow, {10, 10, 10}), (Values{13, 16, 19}));

  ASSERT_OK(waiops_session_get_state(sum.get(), 0, kept.get()));
  for (int step = 1; step < 5; ++step)
    EXPECT_EQ(decode(sum, kRow, {1, 0, 0})[0], 13 + step);
  EXPECT_FAILS(waiops_session_set_state(sum.get(), 0, tensorOf(kRow, {0, 1001, 0}).get()),
               WAIOPS_FIELD_RANGE, "1001");
  EXPECT_FAILS(waiops_session_set_state(sum.get(), 0, tensorOf({3, 1, 1}, {0, 0, 0}).get()),
               WAIOPS_MODEL_MISMATCH, "3 channels");
  EXPECT_EQ(decode(sum, kRow, {0, 0, 0}), (Values{17, 16, 19}));
  ASSERT_OK(waiops_session_set_state(sum.get(), 0, kept.get()));
  EXPECT_EQ(decode(sum, kRow, {0, 0, 0}), (Values{13, 16, 19}));
}

TEST_P(Sessions, SaveAndRestoreState) {
  Model model = loadModel(device, runningSum(1));
  Session from = createSession(model), to = createSession(model);
  auto restore = [](const Session &session, const std::vector<uint8_t> &bytes) {
    return waiops_session_restore_state(session.get(), bytes.data(), bytes.size());
  };
  std::vector<uint8_t> fresh = save(from);
  decode(from, kRow, {1, 2, 255});
  std::vector<uint8_t> saved = save(from);
  // The format is the same on every device: version 1, the shape, and int16 elements.
  ASSERT_EQ(saved.size(), 112);
  EXPECT_EQ(std::string(saved.begin(), saved.begin() + 5), "WAIS\1");
  EXPECT_EQ(Values(saved.begin() + 96, saved.begin() + 104), (Values{2, 0, 3, 0, 0, 1, 0, 0}));

  ASSERT_OK(restore(to, saved));
  EXPECT_FAILS(restore(start(tripler(1, 0, 40)), saved), WAIOPS_FILE, "another graph");
  saved[96] ^= 1;
  EXPECT_FAILS(restore(to, saved), WAIOPS_FILE, "damaged");
  EXPECT_FAILS(restore(to, {1, 2, 3}), WAIOPS_FILE, "damaged");
  EXPECT_EQ(decode(to, kRow, {5, 5, 5}), (Values{7, 8, 261}));
  ASSERT_OK(restore(to, fresh));
  EXPECT_EQ(decode(to, {1, 1, 2}, {5, 6}), (Values{6, 7}));
}

TEST_P(Sessions, ServeManyThreadsWithOneModelAndOneTensor) {
  Model model = loadModel(device, runningSum(3));
  Tensor shared = tensorOf(kShape, Values(elementsOf(kShape), 2));
  std::vector<Values> sums(6);
  {
    std::vector<std::jthread> threads;
    for (size_t number = 0; number < sums.size(); ++number)
      threads.emplace_back([&, number] {
        Session session = createSession(model);
        Tensor result = createTensor(device);
        for (size_t step = 0; step < 10 + number; ++step)
          ASSERT_OK(decode(session, kShape, shared, result));
        sums[number] = valuesOf(result);
      });
  }
  for (size_t number = 0; number < sums.size(); ++number)
    EXPECT_EQ(sums[number], Values(elementsOf(kShape), 21 + 2 * number));
}

INSTANTIATE_TEST_SUITE_P(, Sessions, testing::Values("cpu", "vulkan"));

} // namespace
} // namespace waiops::harness
