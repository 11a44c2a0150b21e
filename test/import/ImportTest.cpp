#include "dialect/import/Import.h"

#include "dialect/graph/Graph.h"
#include "runtime/core/File.h"
#include "runtime/core/Signature.h"

#include <gmock/gmock.h>

#include <unistd.h>

namespace waiops::importer {
namespace {

using testing::HasSubstr;

/// A padded convolution, a rescale that rounds twice, and a pixel shuffle that is spelt by moves.
constexpr std::string_view kProgram = R"(
func.func @main(%x: tensor<3x12x10x1xi8>) -> tensor<3x24x20x1xi8> {
  %w = "tosa.const"() {values = dense<[[[[9], [-4]]], [[[3], [7]]], [[[-8], [1]]], [[[5], [6]]]]>
       : tensor<4x1x2x1xi8>} : () -> tensor<4x1x2x1xi8>
  %b = "tosa.const"() {values = dense<[5, -9, 40, 0]> : tensor<4xi32>} : () -> tensor<4xi32>
  %zero = "tosa.const"() {values = dense<0> : tensor<1xi8>} : () -> tensor<1xi8>
  %point = "tosa.const"() {values = dense<-3> : tensor<1xi8>} : () -> tensor<1xi8>
  %sum = tosa.conv2d %x, %w, %b, %point, %zero {acc_type = i32, pad = array<i64: 0, 0, 1, 0>,
         stride = array<i64: 1, 1>, dilation = array<i64: 1, 1>}
         : (tensor<3x12x10x1xi8>, tensor<4x1x2x1xi8>, tensor<4xi32>, tensor<1xi8>, tensor<1xi8>)
         -> tensor<3x12x10x4xi32>
  %mul = "tosa.const"() {values = dense<1073741824> : tensor<1xi32>} : () -> tensor<1xi32>
  %shift = "tosa.const"() {values = dense<34> : tensor<1xi8>} : () -> tensor<1xi8>
  %none = "tosa.const"() {values = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %y = tosa.rescale %sum, %mul, %shift, %none, %point {scale32 = true, per_channel = false,
       rounding_mode = DOUBLE_ROUND, input_unsigned = false, output_unsigned = false}
       : (tensor<3x12x10x4xi32>, tensor<1xi32>, tensor<1xi8>, tensor<1xi32>, tensor<1xi8>)
       -> tensor<3x12x10x4xi8>
  %split = tosa.const_shape {values = dense<[3, 12, 10, 2, 2]> : tensor<5xindex>}
           : () -> !tosa.shape<5>
  %blocks = tosa.reshape %y, %split : (tensor<3x12x10x4xi8>, !tosa.shape<5>)
            -> tensor<3x12x10x2x2xi8>
  %rows = tosa.transpose %blocks {perms = array<i32: 0, 1, 3, 2, 4>} : (tensor<3x12x10x2x2xi8>)
          -> tensor<3x12x2x10x2xi8>
  %whole = tosa.const_shape {values = dense<[3, 24, 20, 1]> : tensor<4xindex>}
           : () -> !tosa.shape<4>
  %out = tosa.reshape %rows, %whole : (tensor<3x12x2x10x2xi8>, !tosa.shape<4>)
         -> tensor<3x24x20x1xi8>
  return %out : tensor<3x24x20x1xi8>
})";

Result<Imported> imported(ImportOptions options = {}) {
  options.model = testing::TempDir() + "waiops-import-" + std::to_string(getpid()) + ".mlir";
  WAIOPS_TRY(writeFile(options.model, kProgram));
  Result<Imported> result = importModel(options);
  std::remove(options.model.c_str());
  return result;
}

/// What the check says when `plant` has changed the first layer of that kind.
std::string faultWith(Kind kind, const std::function<void(Layer &)> &plant, Limits limits = {}) {
  Result<Imported> result =
      imported({.limits = limits, .inspect = [&](Network &network) {
                  plant(*std::ranges::find(network.layers, kind, &Layer::kind));
                }});
  return result ? result->fault.value_or("none") : result.failure().describe();
}

void roundOnce(Layer &rescale) {
  rescale.exact = [](GraphBuilder &graph, const std::vector<int> &in) {
    int y = graph.add("rescale", in, {{"add", -3 * 16}, {"shift", 4}});
    return graph.clamp(y, Interval::of<int8_t>());
  };
}

TEST(TosaCheck, PassesWhatIsRight) {
  EXPECT_EQ(faultWith(Kind::Conv, [](Layer &) {}), "none");
}

TEST(TosaCheck, FindsPlantedFaults) {
  auto wrong = HasSubstr("output0 is wrong in ");
  EXPECT_THAT(faultWith(Kind::Conv, [](Layer &conv) { conv.offset[2] += 1; }), wrong);
  EXPECT_THAT(faultWith(Kind::Conv, [](Layer &conv) { conv.weights[7] += 1; }), wrong);
  EXPECT_THAT(faultWith(Kind::Conv, [](Layer &conv) { conv.window.pad = {0, 0, 0, 1}; }), wrong);
  EXPECT_THAT(faultWith(Kind::Round, roundOnce), wrong);
}

TEST(TosaCheck, CropsWhatIsTooLargeToRun) {
  Limits limits{.runElements = 1500};
  EXPECT_EQ(faultWith(Kind::Conv, [](Layer &) {}, limits), "none");
  EXPECT_THAT(faultWith(Kind::Round, roundOnce, limits), HasSubstr("is wrong in"));
  EXPECT_THAT(faultWith(Kind::Conv, [](Layer &) {}, {.runElements = 10}), HasSubstr("too_large"));
}

TEST(Import, TakesSidesOf8KThatTheModelDidNotHave) {
  Result<Imported> result = imported();
  ASSERT_TRUE(result);
  Result<Graph> graph = Graph::load(result->graph);
  ASSERT_TRUE(graph);
  // The result has twice the elements that a graph allows by default.
  std::vector<Shape> inputs{{1, 4320, 7680}};
  Result<DecodeShapes> shapes = evaluateSignature(signatureOf(*graph), {inputs});
  ASSERT_TRUE(shapes) << shapes.failure().describe();
  EXPECT_EQ(shapes->outputs, std::vector<Shape>({{1, 8640, 15360}}));
}

} // namespace
} // namespace waiops::importer
