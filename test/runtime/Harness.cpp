#include "test/runtime/Harness.h"

#include "runtime/core/Text.h"

#include <cstring>
#include <filesystem>
#include <fstream>

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

namespace waiops::harness {
namespace {

constexpr uint8_t kPoison = 0xa5;

/// FNV-1a, which unlike std::hash is the same everywhere.
uint64_t hashOf(std::string_view text) {
  uint64_t hash = 0xcbf29ce484222325;
  for (char letter : text)
    hash = (hash ^ static_cast<uint8_t>(letter)) * 0x100000001b3;
  return hash;
}

std::string targetNameOf(const Device &device) {
  std::string json = waiops_device_target(device.get());
  size_t start = json.find(":\"") + 2;
  return json.substr(start, json.find('"', start) - start);
}

void translate(std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), WAIOPS_TRANSLATE);
  std::vector<char *> pointers(arguments.size() + 1);
  for (size_t index = 0; index < arguments.size(); ++index)
    pointers[index] = arguments[index].data();
  pid_t child = 0;
  int status = -1;
  if (posix_spawn(&child, pointers[0], nullptr, nullptr, pointers.data(), environ) == 0)
    waitpid(child, &status, 0);
  if (status != 0)
    throw std::runtime_error("waiops-translate failed on " + arguments[1]);
}

} // namespace

testing::AssertionResult failedWith(waiops_status found, waiops_status wanted, const char *words) {
  if (found == wanted && std::strstr(waiops_error_message(), words))
    return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << waiops_status_name(found) << "; the last failure: " << waiops_error_message();
}

void must(waiops_status status) {
  if (status != WAIOPS_OK)
    throw std::runtime_error(joinText(waiops_status_name(status), ": ", waiops_error_message()));
}

std::mt19937_64 replayableRandom() {
  int seed = GTEST_FLAG_GET(random_seed);
  std::printf("replay with --gtest_random_seed=%d\n", seed);
  std::string name = testing::UnitTest::GetInstance()->current_test_info()->name();
  return std::mt19937_64(seed + hashOf(name.substr(0, name.find('/'))));
}

Values randomValues(std::mt19937_64 &random, size_t count, int64_t lo, int64_t hi) {
  Values values(count);
  for (int64_t &value : values)
    value = lo + static_cast<int64_t>(random() % (hi - lo + 1));
  return values;
}

std::string inputOf(const char *name, int64_t channels, int64_t lo, int64_t hi,
                    const std::string &more) {
  return joinText(R"({"name": ")", name, R"(", "channels": )", channels, R"(, "lo": )", lo,
                  R"(, "hi": )", hi, more, "}");
}

std::string graphOf(const std::string &inputs, const std::string &operators) {
  return joinText(R"({"format": "waiops/1", "outputs": ["y"], "inputs": [)", inputs,
                  R"(], "ops": [)", operators, "]}");
}

std::string tripler(int64_t channels, int64_t lo, int64_t hi) {
  return graphOf(inputOf("x", channels, lo, hi), R"({"op": "add", "in": ["x", "x"], "out": ["t"]},
                                                    {"op": "add", "in": ["t", "x"], "out": ["y"]})");
}

std::string runningSum(int64_t channels) {
  const char *state = R"(, "state": {"next": "y", "like": "x", "init": 1})";
  return graphOf(inputOf("x", channels, 0, 255) + "," + inputOf("s", channels, 0, 1000, state),
                 R"({"op": "add", "in": ["x", "s"], "out": ["t"]},
                    {"op": "clamp", "in": ["t"], "out": ["y"], "hi": 1000})");
}

std::vector<uint8_t> compile(const Device &device, const std::string &graph) {
  const char *kept = std::getenv("WAIOPS_TEST_BUNDLES");
  std::string stem = kept ? joinText(kept, "/", hashOf(graph))
                          : joinText(testing::TempDir(), "waiops-graph-", getpid());
  std::string target = targetNameOf(device), source = stem + ".json";
  std::string path = joinText(stem, ".", target, ".waib");
  if (!kept || !std::filesystem::exists(path)) {
    std::ofstream(source) << graph;
    translate({source, "--emit-bundle", "--no-base", "--target", target, "-o", path});
  }
  std::ifstream file(path, std::ios::binary);
  std::vector<uint8_t> bytes(std::istreambuf_iterator<char>(file), {});
  if (!kept) {
    std::filesystem::remove(source);
    std::filesystem::remove(path);
  }
  return bytes;
}

Model loadModel(const Device &device, const std::string &graph) {
  return loadModel(device, compile(device, graph));
}

Model loadModel(const Device &device, const std::vector<uint8_t> &bytes) {
  waiops_bundle *bundle = nullptr;
  must(waiops_bundle_open(bytes.data(), bytes.size(), &bundle));
  std::shared_ptr<waiops_bundle> owner(bundle, waiops_bundle_release);
  waiops_model *model = nullptr;
  must(waiops_model_load(device.get(), bundle, nullptr, &model));
  return {model, waiops_model_release};
}

Session createSession(const Model &model, bool callerWorkspace) {
  auto options = WAIOPS_INIT(waiops_session_options);
  options.poison = 1;
  options.caller_workspace = callerWorkspace;
  waiops_session *session = nullptr;
  must(waiops_session_create(model.get(), &options, &session));
  return {session, waiops_session_release};
}

Tensor createTensor(const Device &device) {
  waiops_tensor *tensor = nullptr;
  must(waiops_tensor_create(device.get(), &tensor));
  return {tensor, waiops_tensor_release};
}

waiops_buffer bufferOf(Values &values) {
  return {sizeof(waiops_buffer), WAIOPS_INT64, values.data(), values.size() * sizeof(int64_t)};
}

Values valuesOf(const Tensor &tensor) {
  auto info = WAIOPS_INIT(waiops_tensor_info);
  must(waiops_tensor_describe(tensor.get(), &info));
  Values values(elementsOf(info.shape));
  waiops_buffer buffer = bufferOf(values);
  must(waiops_tensor_read(tensor.get(), &buffer));
  return values;
}

Values tripled(Values values) {
  for (int64_t &value : values)
    value *= 3;
  return values;
}

waiops_status run(const Session &session) {
  waiops_status status = waiops_session_submit(session.get());
  return status ? status : waiops_session_wait(session.get());
}

Values decode(const Session &session, waiops_shape shape, Values input) {
  must(waiops_session_reshape(session.get(), &shape, 1, nullptr, 0));
  must(waiops_session_output_shape(session.get(), 0, &shape));
  Values output(elementsOf(shape));
  waiops_buffer from = bufferOf(input), to = bufferOf(output);
  must(waiops_session_bind_input(session.get(), 0, &from));
  must(waiops_session_bind_output(session.get(), 0, &to));
  must(run(session));
  return output;
}

waiops_status decode(const Session &session, waiops_shape shape, const Tensor &from,
                     const Tensor &to) {
  waiops_status status = waiops_session_reshape(session.get(), &shape, 1, nullptr, 0);
  status = status ? status : waiops_session_bind_input_tensor(session.get(), 0, from.get());
  status = status ? status : waiops_session_bind_output_tensor(session.get(), 0, to.get());
  return status ? status : run(session);
}

std::vector<uint8_t> Arrangement::bytesWith(const Values &values) const {
  auto place = [](int64_t at, int64_t count, int64_t stride) {
    return stride < 0 ? (count - 1 - at) * -stride : at * stride;
  };
  int64_t elements = 8 + shape.channels * std::abs(channelStride) +
                     shape.height * std::abs(rowStride) + shape.width * std::abs(columnStride);
  std::vector<uint8_t> bytes(elements * elementBytes(), kPoison);
  for (int64_t at = 0; at < std::ssize(values); ++at) {
    int64_t line = at / shape.width;
    int64_t index = place(line / shape.height, shape.channels, channelStride) +
                    place(line % shape.height, shape.height, rowStride) +
                    place(at % shape.width, shape.width, columnStride);
    std::memcpy(&bytes[index * elementBytes()], &values[at], elementBytes());
  }
  return bytes;
}

waiops_buffer Arrangement::bufferIn(std::vector<uint8_t> &bytes) const {
  int64_t size = elementBytes();
  return {sizeof(waiops_buffer), type,
          bytes.data(),          bytes.size(),
          channelStride * size,  rowStride * size,
          columnStride * size};
}

std::vector<Arrangement> arrangementsOf(waiops_type type, waiops_shape shape) {
  auto [channels, height, width] = shape;
  return {{type, shape, height * width, width, 1},
          {type, shape, height * (width + 3) + 5, width + 3, 1},
          {type, shape, 1, width * channels, channels},
          {type, shape, 1, width * (channels + 1) + 1, channels + 1},
          {type, shape, -1, -width * channels - 2, channels},
          {type, shape, height * width, 1, -height}};
}

void OnEachBackEnd::SetUp() {
  std::string name = GetParam();
  waiops_device *opened = nullptr;
  waiops_status status = WAIOPS_OK;
  if (name == "cpu") {
    status = waiops_device_open_cpu(nullptr, &opened);
  } else {
    waiops_context *created = nullptr;
    must(waiops_context_create(nullptr, &created));
    context = {created, waiops_context_release};
    auto options = WAIOPS_INIT(waiops_device_options);
    options.target = name == "vulkan" ? nullptr : GetParam();
    status = waiops_device_open(created, 0, &options, &opened);
  }
  if (status == WAIOPS_NO_DEVICE)
    GTEST_SKIP() << waiops_error_message();
  must(status);
  device = {opened, waiops_device_release};
}

void OnEachBackEnd::TearDown() {
  device.reset();
  if (context)
    must(waiops_context_check(context.get()));
}

} // namespace waiops::harness
