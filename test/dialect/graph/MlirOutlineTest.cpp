#include "dialect/graph/MlirOutline.h"

#include "dialect/check/Certify.h"
#include "dialect/check/Walk.h"
#include "test/dialect/GraphText.h"

namespace waiops {
namespace {

Result<std::vector<Shape>> outlinedShapes(std::string_view text) {
  ListStorage lists;
  WAIOPS_ASSIGN(Listing outline, readMlirOutline(text, lists));
  WAIOPS_TRY(planGraph(outline));
  return plannedShapes(outline);
}

class MlirOutline : public testing::Test {
protected:
  std::string edited(std::string_view from, std::string_view to) const {
    return std::string(text).replace(text.find(from), from.size(), to);
  }

  Graph graph = std::move(*Graph::loadFile(WAIOPS_EVERY_OPERATOR));
  std::string text = graph.toMlir();
};

TEST_F(MlirOutline, HasTheShapesOfEveryOperator) {
  Result<std::vector<Shape>> shapes = outlinedShapes(text);
  ASSERT_EQ(verdict(shapes), "ok");
  EXPECT_EQ(shapes->size(), graph.listing().tensors.size());
  EXPECT_EQ(*shapes, *plannedShapes(graph.listing()));
}

TEST_F(MlirOutline, IsPastALimitWhenItsGraphIs) {
  for (const std::string &large : {edited("max_elems = 100000", "max_elems = 100"),
                                   edited("multiple = 3", "multiple = 3000")}) {
    EXPECT_THAT(verdict(outlinedShapes(large)), StartsWith("too_large at load:7"));
    EXPECT_EQ(verdict(outlinedShapes(large)), verdict(Graph::fromMlir(large)));
  }
  EXPECT_THAT(verdict(outlinedShapes(edited("max_h = 4", "max_h = 40000"))),
              HasSubstr("input '%x' has sides 40000x4"));
}

TEST_F(MlirOutline, TakesTheAttributesThatFollowAGenericGraph) {
  EXPECT_THAT(verdict(outlinedShapes(R"(!t = !waiops.tensor<1, [0, 1]>
      "waiops.graph"() <{inputs = [#waiops.input<name = "x", max_h = 2, max_w = 2>]}> ({
      ^bb0(%x: !t):
        "waiops.output"(%x) <{operandSegmentSizes = array<i32: 1, 0>}> : (!t) -> ()
      }) {max_elems = 3 : i64} : () -> ())")),
              StartsWith("too_large at load:7"));
}

TEST_F(MlirOutline, TakesWhatIsCommonlyWrittenByHand) {
  EXPECT_EQ(verdict(outlinedShapes(edited("dense_resource<op0_weights> : tensor<4xi8>",
                                          "dense<[[1, 2], [3, 4]]> : tensor<2x2xi8>"))),
            "ok");
  for (const std::string &other :
       {edited("factor = 2 : i64", "factor = 2"),
        edited("{factor", R"({my.note = {a = [1, 2], b = "}"}, flag, factor)"),
        edited("module {", "module @m attributes {a.b = [1, dense<1> : tensor<9xi8>]} {"),
        edited("%x, %x : !waiops.tensor<4, [-128", "%x, %x {a.b} : !waiops.tensor<4, [-128")})
    EXPECT_EQ(verdict(outlinedShapes(other)), "ok");
  EXPECT_EQ(verdict(outlinedShapes(edited("%add = ", "// a sum\r\n%add=\t"))), "ok");
}

// Each of these could make the graph that MLIR's parser finds larger than its outline.
TEST_F(MlirOutline, RefusesWhatThePrinterDoesNotWrite) {
  for (const std::string &other : {
           edited("{factor = 2 : i64,", R"({factor = 2 : i64, "f\61ctor" = 4 : i64,)"),
           edited("{factor = 2 : i64,", "<{factor = 4}> {factor = 2 : i64,"),
           edited("{factor = 2 : i64,", "{"),
           edited("factor = 2 : i64", "factor = 0x2 : i64"),
           edited("factor = 2 : i64", "factor = 9223372036854775808 : i64"),
           edited("waiops.abs %x", "waiops.abs %abs"),
           edited("waiops.abs %x", "waiops.abs %nothing"),
           edited("%abs = ", "%add = "),
           edited(R"(names = ["abs"])", R"(names = ["abs", "more"])"),
           edited("tensor<4xi8>", "tensor<40000000xi8>"),
           edited("tensor<4xi8>", "tensor<4x1000x10000xi8>"),
           edited("module {", "module attributes {a.b = dense<1> : tensor<99999999xi8>} {"),
           edited("{factor = 2 : i64,",
                  "{factor = 2 : i64, waiops.b = dense<1> : tensor<99999999xi8>,"),
           text + text,
           text.substr(0, text.size() / 2),
       })
    EXPECT_THAT(verdict(outlinedShapes(other)), HasSubstr("a form that waiops prints"));
}

} // namespace
} // namespace waiops
