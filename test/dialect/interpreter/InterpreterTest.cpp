#include "dialect/interpreter/Interpreter.h"
#include "dialect/interpreter/Evaluate.h"
#include "test/dialect/GraphText.h"

namespace waiops {
namespace {

using testing::ElementsAre;

std::vector<Tensor> row(std::vector<int64_t> data) {
  return {{{1, 1, std::ssize(data)}, std::move(data)}};
}

/// The greatest that each position has been, starting from 5.
class RunningMaximum : public testing::Test {
protected:
  Graph graph = std::move(*Graph::load(
      graphText(R"({"op": "max", "in": ["x", "s"], "out": ["y"]})",
                joinText(kByteInput, R"(, {"name": "s", "channels": 1, "lo": 0, "hi": 255,
                                 "state": {"next": "y", "like": "x", "init": 5}})"))));
  Interpreter interpreter{graph};
};

TEST_F(RunningMaximum, CarriesItsState) {
  EXPECT_THAT(interpreter.state(), testing::IsEmpty());
  EXPECT_EQ(*interpreter.decode(row({9, 1})), row({9, 5}));
  EXPECT_EQ(*interpreter.decode(row({2, 7})), row({9, 7}));
  EXPECT_EQ(interpreter.state(), row({9, 7}));
}

TEST_F(RunningMaximum, KeepsItsStateThroughRefusals) {
  ASSERT_TRUE(interpreter.decode(row({9, 1})));
  EXPECT_THAT(verdict(interpreter.decode({})), StartsWith("model_mismatch at input:0"));
  EXPECT_THAT(verdict(interpreter.decode(row({256, 0}))), StartsWith("field_range at input:0"));
  // The walk comes before the elements.
  EXPECT_EQ(verdict(interpreter.decode(row({256, 0, 0}))),
            "geometry_mismatch at op:0: max: widths 3 and 2 must be equal");
  EXPECT_EQ(interpreter.state(), row({9, 5}));
}

TEST_F(RunningMaximum, TakesAState) {
  ASSERT_TRUE(interpreter.setState(row({100})));
  EXPECT_EQ(*interpreter.decode(row({1})), row({100}));
  ASSERT_TRUE(interpreter.setState({}));
  EXPECT_EQ(*interpreter.decode(row({1, 1, 1})), row({5, 5, 5}));
}

TEST_F(RunningMaximum, ChecksAStateThatItWasGiven) {
  EXPECT_EQ(interpreter.setState({{}, {}}).failure().code, Code::Usage);
  ASSERT_TRUE(interpreter.setState(row({256})));
  EXPECT_THAT(verdict(interpreter.decode(row({1}))), StartsWith("field_range at input:1"));
}

TEST_F(RunningMaximum, RejectsATensorThatIsShorterThanItsShape) {
  const Tensor inputs[] = {{{1, 2, 2}, {1, 2, 3}}};
  EXPECT_EQ(interpreter.decode(inputs).failure().code, Code::Usage);
}

TEST(Interpreter, FreesEachTensorAfterItsLastUse) {
  Result<Graph> graph = Graph::load(graphText(R"({"op": "abs", "in": ["x"], "out": ["a"]},
                                                 {"op": "abs", "in": ["a"], "out": ["b"]},
                                                 {"op": "abs", "in": ["b"], "out": ["c"]},
                                                 {"op": "abs", "in": ["c"], "out": ["y"]})"));
  EXPECT_EQ(verdict(Interpreter(*graph, {.memoryBytes = 16}).decode(row({1}))), "ok");
  EXPECT_EQ(Interpreter(*graph, {.memoryBytes = 15}).decode(row({1})).failure().code,
            Code::DeviceLimit);
}

TEST(Interpreter, GivesAnErrorForMoreMemoryThanTheMachineHas) {
  std::string ops = opText("pad_rep", R"("multiple": 65536)"), outputs;
  for (int copy = 0; copy < 1000; ++copy) // 32 GiB each
    outputs += R"("y", )";
  std::string text = graphText(ops, kByteInput, R"(, "max_elems": 4294967296)");
  text.insert(text.rfind(R"("y")"), outputs);
  Result<Graph> graph = Graph::load(text);
  ASSERT_EQ(verdict(graph), "ok");
  EXPECT_EQ(Interpreter(*graph).decode(row({1})).failure().code, Code::DeviceLimit);
}

/// Runs an operator on one element, against bounds that a wrong rule might have given.
std::string checkedOn(const ops::Operator &op, int64_t x, Interval result, Interval working,
                      Interval products = {}) {
  Array operand(Shape{1, 1, 1}, x), output(Shape{1, 1, 1});
  const Array *operands[] = {&operand, &operand};
  return verdict(
      evaluateChecked(op, {operands, {}, {&output, 1}}, {{result}, {working}, {products}}));
}

TEST(CheckBounds, CatchesEachKindOfFault) {
  const int64_t three[] = {3}, one[] = {1};
  ops::Rescale rescale;
  rescale.mul = {three};
  rescale.shift = {one};
  EXPECT_EQ(checkedOn(rescale, 10, {0, 15}, {0, 15}, {0, 30}), "ok");
  EXPECT_EQ(checkedOn(rescale, 10, {0, 14}, {0, 15}, {0, 30}),
            "in channel 0, the element 15 is outside [0, 14]");
  EXPECT_THAT(checkedOn(rescale, 10, {0, 15}, {0, 14}, {0, 30}), HasSubstr("working value 15"));
  EXPECT_THAT(checkedOn(rescale, 10, {0, 15}, {0, 15}, {0, 29}), HasSubstr("product 30"));
  EXPECT_THAT(checkedOn(ops::Add(), ops::kLargest, ops::kAnyInteger, ops::kAnyInteger),
              HasSubstr("no exact result"));

  ops::Take take;
  take.indices = {one};
  EXPECT_THAT(checkedOn(take, 0, {}, {}), HasSubstr("a read at (1, 0, 0) is outside its tensor"));
}

TEST(CheckBounds, HoldsPartialSums) {
  ops::Reduce sum;
  sum.inputChannels = 3;
  Array operand(Tensor{{3, 1, 1}, {5, 5, -9}}), output(Shape{1, 1, 1});
  const Array *operands[] = {&operand};
  auto within = [&](Interval working) {
    return verdict(evaluateChecked(sum, {operands, {}, {&output, 1}}, {{{1, 1}}, {working}, {{}}}));
  };
  EXPECT_THAT(within({-9, 9}), HasSubstr("working value 10"));
  EXPECT_EQ(within({-9, 10}), "ok");
  EXPECT_THAT(output.toTensor().data, ElementsAre(1));
}

} // namespace
} // namespace waiops
