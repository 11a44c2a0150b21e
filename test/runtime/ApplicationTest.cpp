// An application's own Vulkan objects, and what a decode costs in allocations and submissions.
#include "test/runtime/Application.h"

namespace waiops::harness {
namespace {

constexpr waiops_shape kShape = {3, 5, 7};

struct OwnDevice : Application {
  /// Off any boundary that a descriptor could start at.
  static constexpr size_t kOffset = 264;

  waiops_vulkan_buffer rangeOf(const Buffer &buffer, const Arrangement &way, size_t offset) {
    int64_t size = way.elementBytes();
    return {sizeof(waiops_vulkan_buffer),
            way.type,
            reinterpret_cast<uint64_t>(buffer.handle),
            offset,
            buffer.mapped.size() - offset,
            way.channelStride * size,
            way.rowStride * size,
            way.columnStride * size};
  }

  Tensor wrap(const Buffer &buffer, const Arrangement &way, size_t offset = kOffset) {
    waiops_vulkan_buffer range = rangeOf(buffer, way, offset);
    waiops_tensor *tensor = nullptr;
    must(waiops_tensor_wrap_vulkan(device.get(), &way.shape, &range, &tensor));
    return {tensor, waiops_tensor_release};
  }
};

TEST_F(OwnDevice, ReadsAndWritesItsBuffersInEveryTypeAndArrangement) {
  std::mt19937_64 random = replayableRandom();
  Session sessions[] = {createSession(loadModel(device, tripler(3, 0, 40))),
                        createSession(loadModel(device, tripler(3, -40, 40)))};
  Buffer source = createBuffer(4096), result = createBuffer(4096);
  for (int type = WAIOPS_INT8; type <= WAIOPS_UINT64; ++type)
    for (const Arrangement &way : arrangementsOf(static_cast<waiops_type>(type), kShape)) {
      SCOPED_TRACE(testing::Message() << "type " << type << ", row stride " << way.rowStride);
      bool isSigned = type % 2 == 1;
      size_t offset = kOffset + way.elementBytes();
      Values x = randomValues(random, elementsOf(kShape), isSigned ? -40 : 0, 40);
      std::ranges::copy(way.bytesWith(x), &source.mapped[offset]);
      std::ranges::fill(result.mapped, 0xa5);
      std::vector<uint8_t> expected(result.mapped.begin(), result.mapped.end());
      std::ranges::copy(way.bytesWith(tripled(x)), &expected[offset]);
      Tensor from = wrap(source, way, offset), to = wrap(result, way, offset);
      ASSERT_OK(decode(sessions[isSigned], kShape, from, to));
      EXPECT_TRUE(std::ranges::equal(result.mapped, expected));

      x[2 * 35] = 41;
      x[35 + 4 * 7 + 6] = -41;
      std::ranges::copy(way.bytesWith(x), &source.mapped[offset]);
      EXPECT_FAILS(run(sessions[isSigned]), WAIOPS_FIELD_RANGE, "channel 1, row 4, column 6");
    }
  EXPECT_GT(locks, 0);
  EXPECT_EQ(locks, unlocks);
}

TEST_F(OwnDevice, IsOrderedWithTheApplicationsWork) {
  Session session = createSession(loadModel(device, tripler(3, 0, 40)));
  Arrangement way = arrangementsOf(WAIOPS_UINT8, kShape)[2];
  Buffer buffer = createBuffer(1 << 20);
  Tensor from = wrap(buffer, way), to = createTensor(device);
  ASSERT_OK(waiops_session_reshape(session.get(), &kShape, 1, nullptr, 0));
  ASSERT_OK(waiops_session_bind_input_tensor(session.get(), 0, from.get()));
  ASSERT_OK(waiops_session_bind_output_tensor(session.get(), 0, to.get()));
  submitFill(buffer, 0x07070707);
  ASSERT_OK(waiops_session_submit(session.get()));
  submitFill(buffer, 0xffffffff);
  ASSERT_OK(waiops_session_wait(session.get()));
  EXPECT_EQ(valuesOf(to), Values(elementsOf(kShape), 21));
}

TEST_F(OwnDevice, RefusesWhatCannotWork) {
  waiops_device *other = nullptr;
  auto options = WAIOPS_INIT(waiops_device_options);
  options.target = "vulkan-dot";
  EXPECT_FAILS(waiops_device_wrap_vulkan(&objects, &options, &other), WAIOPS_NO_DEVICE, "64-bit");
  objects.queue_family = 99;
  EXPECT_FAILS(waiops_device_wrap_vulkan(&objects, nullptr, &other), WAIOPS_USAGE, "family 99");
  objects.queue = nullptr;
  EXPECT_FAILS(waiops_device_wrap_vulkan(&objects, nullptr, &other), WAIOPS_USAGE, "NULL");

  Buffer buffer = createBuffer(1024);
  Arrangement way = arrangementsOf(WAIOPS_UINT8, kShape)[0];
  waiops_tensor *tensor = nullptr;
  waiops_vulkan_buffer range = rangeOf(buffer, way, 0);
  range.size_bytes = 107;
  EXPECT_FAILS(waiops_tensor_wrap_vulkan(device.get(), &kShape, &range, &tensor), WAIOPS_USAGE,
               "needs 108");
  Session session = createSession(loadModel(device, tripler(3, -40, 40)));
  Tensor bytes = wrap(buffer, way, 1024 - 108);
  EXPECT_FAILS(decode(session, kShape, bytes, bytes), WAIOPS_USAGE, "does not hold");
  Values values(elementsOf(kShape));
  waiops_buffer host = bufferOf(values);
  EXPECT_FAILS(waiops_tensor_read(bytes.get(), &host), WAIOPS_USAGE, "application's buffer");
}

/// Runs frames of two models with a state, a tensor between them, and host buffers at the ends.
/// Gives the counts of ten that follow the first few.
Counts countsOfTenFrames(const Device &device, waiops_shape shape) {
  Session first = createSession(loadModel(device, tripler(3, 0, 40)));
  Session second = createSession(loadModel(device, runningSum(3)));
  Tensor between = createTensor(device);
  Values x(elementsOf(shape), 1), y(x.size());
  waiops_buffer from = bufferOf(x), to = bufferOf(y);
  for (int frame = -4; frame < 10; ++frame) {
    if (frame == 0) {
      EXPECT_GT(counts().hostAllocations, 0);
      counts() = {};
    }
    must(waiops_session_reshape(first.get(), &shape, 1, nullptr, 0));
    must(waiops_session_bind_input(first.get(), 0, &from));
    must(waiops_session_bind_output_tensor(first.get(), 0, between.get()));
    must(run(first));
    must(waiops_session_reshape(second.get(), &shape, 1, nullptr, 0));
    must(waiops_session_bind_input_tensor(second.get(), 0, between.get()));
    must(waiops_session_bind_output(second.get(), 0, &to));
    must(run(second));
  }
  Counts found = counts();
  EXPECT_EQ(y, Values(y.size(), 1 + 14 * 3));
  return found;
}

TEST_F(OwnDevice, ARepeatedDecodeAllocatesNothingAndSubmitsOnce) {
  for (waiops_shape shape : {kShape, waiops_shape{3, 100, 100}}) {
    Counts found = countsOfTenFrames(device, shape);
    EXPECT_EQ(found.hostAllocations, 0);
    EXPECT_EQ(found.objects, 0);
    EXPECT_EQ(found.submissions, 2 * 10);
  }
}

TEST(Cpu, ARepeatedDecodeAllocatesNothing) {
  auto options = WAIOPS_INIT(waiops_device_options);
  options.threads = 3;
  waiops_device *cpu = nullptr;
  if (waiops_device_open_cpu(&options, &cpu) == WAIOPS_NO_DEVICE)
    GTEST_SKIP() << waiops_error_message();
  EXPECT_EQ(countsOfTenFrames({cpu, waiops_device_release}, {3, 200, 200}).hostAllocations, 0);
}

} // namespace
} // namespace waiops::harness
