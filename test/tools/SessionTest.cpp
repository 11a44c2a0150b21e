#include "host/compiler/Compiler.h"
#include "host/run/Fallback.h"
#include "host/run/Playback.h"

#include <gtest/gtest.h>

namespace waiops::host {
namespace {

constexpr std::string_view kCopy = R"({"format": "waiops/1", "ops": [], "outputs": ["x"],
  "inputs": [{"name": "x", "channels": 1, "lo": 0, "hi": 9}]})";
constexpr std::string_view kRunningSum = R"({"format": "waiops/1", "outputs": ["y"],
  "inputs": [{"name": "x", "channels": 1, "lo": 0, "hi": 9},
             {"name": "s", "channels": 1, "lo": 0, "hi": 99, "state": {"next": "y", "like": "x"}}],
  "ops": [{"op": "add", "in": ["x", "s"], "out": ["t"]},
          {"op": "clamp", "in": ["t"], "out": ["y"], "hi": 99}]})";

/// The inputs at which the device below fails.
constexpr int64_t kTooLarge = 7, kRunsOut = 8, kLost = 9;

std::unique_ptr<Model> interpreter(std::string_view graph) {
  return std::move(*Compiler().interpret(graph, {}));
}

/// The interpreter, as a device that logs "sN" and "wN" as it submits and waits for the input N.
struct ScriptedSession : Session {
  ScriptedSession(std::unique_ptr<Session> inner, std::string &log)
      : inner(std::move(inner)), log(log) {}

  Status submit(Frame &frame) override {
    input = frame.inputs[0].range().hi;
    log += "s" + std::to_string(input);
    return input == kTooLarge ? Failure{Code::DeviceLimit} : inner->submit(frame);
  }
  Status wait() override {
    log += "w" + std::to_string(input);
    if (input == kRunsOut || input == kLost)
      return Failure{input == kLost ? Code::DeviceFailed : Code::DeviceLimit};
    return inner->wait();
  }
  Result<std::vector<Tensor>> state() override { return inner->state(); }
  Status setState(std::vector<Tensor> state) override { return inner->setState(std::move(state)); }

  std::unique_ptr<Session> inner;
  std::string &log;
  int64_t input = 0;
};

struct ScriptedModel : Model {
  ScriptedModel(std::unique_ptr<Model> inner, std::string &log)
      : Model(inner->interface, "scripted", ""), inner(std::move(inner)), log(log) {}

  Result<std::unique_ptr<Session>> createSession(const SessionOptions &) override {
    return {std::make_unique<ScriptedSession>(std::move(*inner->createSession({})), log)};
  }

  std::unique_ptr<Model> inner;
  std::string &log;
};

struct PlaybackTest : testing::Test {
  Result<int64_t> play(std::string_view graph, std::vector<int64_t> inputs,
                       SessionOptions options = {}) {
    auto model = withFallback(std::make_unique<ScriptedModel>(interpreter(graph), log),
                              [graph] { return interpreter(graph); });
    Playback playback{.frames = inputs.size()};
    playback.read = [&](size_t index, Frame &frame) {
      frame.inputs = {Array::of({{1, 1, 1}, {inputs[index]}})};
      return ok();
    };
    playback.take = [&](size_t, const Frame &frame) {
      outputs.push_back(frame.outputs[0].range().hi);
      return ok();
    };
    playback.explain = [](size_t, const Frame &, Failure failure) { return failure; };
    return playback.run(*model, options);
  }

  std::string log;
  std::vector<int64_t> outputs;
};

TEST_F(PlaybackTest, KeepsTwoIndependentFramesInFlight) {
  ASSERT_TRUE(play(kCopy, {1, 2, 3}));
  EXPECT_EQ(log, "s1s2w1s3w2w3");
  EXPECT_EQ(outputs, (std::vector<int64_t>{1, 2, 3}));
}

TEST_F(PlaybackTest, HandsOffWithTheStateAndComesBack) {
  Result<int64_t> handOffs = play(kRunningSum, {1, kTooLarge, 2, kRunsOut, kTooLarge, 3});
  ASSERT_TRUE(handOffs);
  EXPECT_EQ(*handOffs, 3);
  EXPECT_EQ(log, "s1w1s7s2w2s8w8s7s3w3");
  EXPECT_EQ(outputs, (std::vector<int64_t>{1, 8, 10, 18, 25, 28}));
}

TEST_F(PlaybackTest, LeavesALostDeviceForGood) {
  int failures = 0;
  Result<int64_t> handOffs =
      play(kRunningSum, {1, kLost, 2}, {.onDeviceFailure = [&](const Failure &) { ++failures; }});
  ASSERT_TRUE(handOffs);
  EXPECT_EQ(*handOffs, 2);
  EXPECT_EQ(failures, 1);
  EXPECT_EQ(log, "s1w1s9w9");
  EXPECT_EQ(outputs, (std::vector<int64_t>{1, 10, 12}));
}

TEST_F(PlaybackTest, DoesNotHideALostDeviceUnlessAsked) {
  Result<int64_t> result = play(kCopy, {1, kLost, 2});
  ASSERT_FALSE(result);
  EXPECT_EQ(result.failure().code, Code::DeviceFailed);
  EXPECT_EQ(outputs, std::vector<int64_t>{1});
}

TEST_F(PlaybackTest, AMemoryCapAllowsNeitherOverlapNorHandOff) {
  Result<int64_t> result = play(kCopy, {1, 2, kTooLarge}, {.memoryCap = 1});
  ASSERT_FALSE(result);
  EXPECT_EQ(result.failure().code, Code::DeviceLimit);
  EXPECT_EQ(log, "s1w1s2w2s7");
}

} // namespace
} // namespace waiops::host
