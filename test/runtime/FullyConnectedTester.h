// A fully connected operator on the C API, with weights and a bias that arrive with each call.
#pragma once

#include "runtime/core/Text.h"
#include "test/runtime/Harness.h"

#include <algorithm>

namespace waiops::harness {

/// A case sets only what it varies. Rows are int8, and the results int32.
class FullyConnectedTester {
public:
  using Self = FullyConnectedTester &;

  Self batch(int64_t rows) { return set(batchRows, rows); }
  Self inputChannels(int64_t count) { return set(inputs, count); }
  Self outputChannels(int64_t count) { return set(outputs, count); }
  /// From row to row, in elements; by default, the channels.
  Self inputStride(int64_t elements) { return set(inputStep, elements); }
  Self outputStride(int64_t elements) { return set(outputStep, elements); }
  Self transposeWeights() { return set(transposed, true); }
  Self noBias() { return set(biased, false); }
  Self qmin(int64_t value) { return set(least, value); }
  Self qmax(int64_t value) { return set(most, value); }
  /// Each has new weights. The second has a larger batch and wider strides; and so on in turn.
  Self iterations(int count) { return set(calls, count); }

  void test(const Device &device) const {
    std::mt19937_64 random = replayableRandom();
    Session session = createSession(loadModel(device, graph()));
    size_t clamped = 0, free = 0;
    for (int call = 0; call < calls; ++call) {
      SCOPED_TRACE(joinText("call ", call));
      for (int64_t value : callOnce(session, random, int64_t{3} * (call % 2)))
        ++(value == least || value == most ? clamped : free);
    }
    EXPECT_GT(free, 0) << "the limits hide every sum";
    EXPECT_EQ(clamped > 0, least != INT32_MIN || most != INT32_MAX);
  }

private:
  static constexpr int64_t kMostBias = 10000;

  template <class T> Self set(T &field, T value) {
    field = value;
    return *this;
  }

  std::string graph() const {
    std::string declared = inputOf("x", inputs, -128, 127) + "," +
                           inputOf("w", transposed ? inputs : outputs, -128, 127);
    if (biased)
      declared += "," + inputOf("b", outputs, -kMostBias, kMostBias);
    return graphOf(declared,
                   joinText(R"({"op": "fully_connected", "out": ["sum"], "in": ["x", "w")",
                            biased ? R"(, "b"])" : "]", R"(, "channels": )", outputs,
                            R"(, "transpose_weights": )", transposed ? "true" : "false",
                            R"(}, {"op": "clamp", "in": ["sum"], "out": ["y"], "lo": )", least,
                            R"(, "hi": )", most, "}"));
  }

  /// Gives the expected results.
  Values callOnce(const Session &session, std::mt19937_64 &random, int64_t extra) const {
    int64_t rows = batchRows + extra;
    Values x = randomValues(random, inputs * rows, -128, 127);
    Values weights = randomValues(random, inputs * outputs, -128, 127);
    Values bias = randomValues(random, outputs, -kMostBias, kMostBias), expected;
    for (int64_t output = 0; output < outputs; ++output)
      for (int64_t row = 0; row < rows; ++row) {
        int64_t sum = biased ? bias[output] : 0;
        for (int64_t input = 0; input < inputs; ++input)
          sum += x[input * rows + row] *
                 weights[transposed ? input * outputs + output : output * inputs + input];
        expected.push_back(std::clamp(sum, least, most));
      }

    // The batch is the width of a tensor with one row, and its channels are interleaved.
    Arrangement in{WAIOPS_INT8, {inputs, 1, rows}, 1, 0, std::max(inputStep, inputs) + extra};
    Arrangement out{WAIOPS_INT32, {outputs, 1, rows}, 1, 0, std::max(outputStep, outputs) + extra};
    std::vector<uint8_t> source = in.bytesWith(x), result = out.bytesWith({});
    waiops_shape shapes[] = {in.shape,
                             {transposed ? inputs : outputs, 1, transposed ? outputs : inputs},
                             {outputs, 1, 1}};
    waiops_buffer buffers[] = {in.bufferIn(source), bufferOf(weights), bufferOf(bias)};
    waiops_buffer destination = out.bufferIn(result);
    size_t count = biased ? 3 : 2;
    must(waiops_session_reshape(session.get(), shapes, count, nullptr, 0));
    for (size_t index = 0; index < count; ++index)
      must(waiops_session_bind_input(session.get(), index, &buffers[index]));
    must(waiops_session_bind_output(session.get(), 0, &destination));
    must(run(session));
    EXPECT_EQ(result, out.bytesWith(expected));
    return expected;
  }

  int64_t batchRows = 1, inputs = 23, outputs = 19, inputStep = 0, outputStep = 0;
  int64_t least = INT32_MIN, most = INT32_MAX;
  bool transposed = false, biased = true;
  int calls = 3;
};

} // namespace waiops::harness
