// Tensors past 2^31 bytes, and grids past 65,535 workgroups. The largest need 10 GB of memory.
#include "runtime/core/Text.h"
#include "test/runtime/Harness.h"

#include <algorithm>
#include <cstring>

#include <unistd.h>

namespace waiops::harness {
namespace {

constexpr const char *kMostElements = R"(, "max_elems": 4294967296})";

std::string withMostElements(std::string graph) {
  return graph.replace(graph.size() - 1, 1, kMostElements);
}

template <class Weight> std::string listOf(int count, Weight weight) {
  std::string list;
  for (int index = 0; index < count; ++index)
    list += joinText(index ? ", " : "", int(weight(index)));
  return list;
}

template <class Element> waiops_buffer bufferOf(waiops_type type, std::vector<Element> &elements) {
  return {sizeof(waiops_buffer), type, elements.data(), elements.size() * sizeof(Element)};
}

struct Large : OnEachBackEnd {
  bool isEmulated() const {
    auto info = WAIOPS_INIT(waiops_device_info);
    if (context)
      must(waiops_context_device_info(context.get(), 0, &info));
    return info.kind == WAIOPS_DEVICE_SOFTWARE;
  }

  Session start(const std::string &graph, uint64_t cap = 0) {
    waiops_session_options options = {.struct_size = sizeof options, .memory_cap = cap};
    waiops_session *session = nullptr;
    must(waiops_session_create(loadModel(device, graph).get(), &options, &session));
    return {session, waiops_session_release};
  }

  /// Gives the count of bands.
  static uint64_t decode(const Session &session, waiops_shape shape, waiops_buffer from,
                         waiops_buffer to) {
    must(waiops_session_reshape(session.get(), &shape, 1, nullptr, 0));
    must(waiops_session_bind_input(session.get(), 0, &from));
    must(waiops_session_bind_output(session.get(), 0, &to));
    must(run(session));
    auto memory = WAIOPS_INIT(waiops_memory_info);
    must(waiops_session_memory(session.get(), &memory));
    return memory.bands;
  }
};

TEST_P(Large, An8kPictureGoesThrough96Channels) {
  if (isEmulated())
    GTEST_SKIP() << "too slow on a software driver";
  auto one = [](int) { return 1; };
  std::string graph = graphOf(
      inputOf("x", 1, 0, 1),
      joinText(R"({"op": "conv", "in": ["x"], "out": ["t"], "channels": 96, "kernel": [3, 3],
                   "pad": [1, 1, 1, 1], "weights": [)",
               listOf(9 * 96, one), R"(]},
                  {"op": "conv", "in": ["t"], "out": ["y"], "channels": 1, "kernel": [1, 1],
                   "weights": [)",
               listOf(96, one), "]}"));
  waiops_shape shape = {1, 4320, 7680};
  EXPECT_FAILS(waiops_session_reshape(start(graph).get(), &shape, 1, nullptr, 0), WAIOPS_TOO_LARGE,
               "raise max_elems");
  EXPECT_STREQ(waiops_error_site(), "op:0");

  std::vector<uint8_t> x(elementsOf(shape), 1);
  std::vector<uint16_t> edge(shape.width, 576), inside(shape.width, 864);
  edge.front() = edge.back() = 384;
  inside.front() = inside.back() = 576;
  for (uint64_t cap : {0, 256 << 20}) {
    std::vector<uint16_t> y(x.size());
    uint64_t bands = decode(start(withMostElements(graph), cap), shape, bufferOf(WAIOPS_UINT8, x),
                            bufferOf(WAIOPS_UINT16, y));
    EXPECT_TRUE(cap == 0 || bands > 1);
    for (int64_t row = 0; row < shape.height; ++row) {
      const std::vector<uint16_t> &wanted = row == 0 || row == shape.height - 1 ? edge : inside;
      ASSERT_TRUE(std::equal(wanted.begin(), wanted.end(), &y[row * shape.width])) << "row " << row;
    }
  }
}

TEST_P(Large, InputsAndOutputsOnBothSidesOf2To31Bytes) {
  if (isEmulated())
    GTEST_SKIP() << "too slow on a software driver";
  if (sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) < int64_t{15} << 30)
    GTEST_SKIP() << "this machine has too little memory";
  // Each channel moves down a row.
  auto shift = [](int index) { return index % 2 == 0 && index / 32 == index / 2 % 16; };
  Session session = start(withMostElements(graphOf(
      inputOf("x", 16, -128, 127),
      joinText(R"({"op": "conv", "in": ["x"], "out": ["y"], "channels": 16, "kernel": [2, 1],
                   "pad": [1, 0, 0, 0], "weights": [)",
               listOf(16 * 16 * 2, shift), "]}"))));

  constexpr int64_t kWidth = 8192, kMostLines = 16 * 16400;
  std::mt19937_64 random = replayableRandom();
  std::vector<int8_t> noise(kMostLines + kWidth), zeros(kWidth);
  std::ranges::generate(noise, [&] { return int8_t(random()); });
  std::vector<int8_t> x(kMostLines * kWidth), y(x.size());
  for (int64_t line = 0; line < kMostLines; ++line)
    std::memcpy(&x[line * kWidth], &noise[line], kWidth);

  for (int64_t height : {16383, 16400}) {
    uint64_t bands =
        decode(session, {16, height, kWidth}, bufferOf(WAIOPS_INT8, x), bufferOf(WAIOPS_INT8, y));
    EXPECT_EQ(bands > 1, 16 * height * kWidth >= int64_t{1} << 31);
    for (int64_t line = 0; line < 16 * height; ++line) {
      const int8_t *wanted = line % height == 0 ? zeros.data() : &noise[line - 1];
      ASSERT_EQ(std::memcmp(&y[line * kWidth], wanted, kWidth), 0) << "line " << line;
    }
  }
}

TEST_P(Large, CompiledKernelsRunPast65535Workgroups) {
  if (!context)
    GTEST_SKIP() << "the CPU has no grid";
  waiops_shape shape = {1, 4200, 4200};
  std::vector<int8_t> x(elementsOf(shape)), y(x.size()), wanted(x.size());
  for (size_t at = 0; at < x.size(); ++at)
    wanted[at] = int8_t(3 * (x[at] = int8_t(at % 41)));
  Session session = start(tripler(1, 0, 40));
  decode(session, shape, bufferOf(WAIOPS_INT8, x), bufferOf(WAIOPS_INT8, y));
  EXPECT_TRUE(y == wanted);

  waiops_profile_options briefly = {sizeof briefly, 1, 1};
  waiops_profile *profile = nullptr;
  must(waiops_session_profile(session.get(), &briefly, &profile));
  auto kernel = WAIOPS_INIT(waiops_kernel_info);
  must(waiops_profile_kernel_info(profile, 0, &kernel));
  EXPECT_GT(kernel.workgroups, 65535);
  waiops_profile_release(profile);
}

INSTANTIATE_TEST_SUITE_P(, Large, testing::Values("cpu", "vulkan"));

} // namespace
} // namespace waiops::harness
