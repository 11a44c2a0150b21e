#include "dialect/check/Listing.h"
#include "dialect/graph/Json.h"
#include "test/dialect/GraphText.h"

#include <set>

namespace waiops {
namespace {

using namespace std::string_view_literals;

std::string tensorText(std::string_view name, std::string_view type, int count, int start,
                       int end) {
  return joinText(R"(, ")", name, R"(": {"dtype": ")", type, R"(", "shape": [)", count,
                  R"(], "data_offsets": [)", start, ", ", end, "]}");
}

const std::string kTable = graphText(opText("table", R"("origin": 0, "values": {"tensor": "t"})"));

std::string packedFile(std::string_view tensors, std::string_view graph = kTable) {
  std::string header =
      joinText(R"({"__metadata__": {"waiops": )", json::quote(graph), "}", tensors, "}");
  uint64_t length = header.size();
  return joinText(std::string_view(reinterpret_cast<char *>(&length), 8), header,
                  "\xff\xff\xff\xff\x01\x00\x00\x00"sv);
}

TEST(Packed, ReadsEachIntegerType) {
  const std::tuple<std::string_view, int, std::string_view> cases[] = {
      {"I8", 8, "[-1, -1, -1, -1, 1, 0, 0, 0]"},
      {"U8", 8, "[255, 255, 255, 255, 1, 0, 0, 0]"},
      {"I16", 4, "[-1, -1, 1, 0]"},
      {"U16", 4, "[65535, 65535, 1, 0]"},
      {"I32", 2, "[-1, 1]"},
      {"U32", 2, "[4294967295, 1]"},
      {"I64", 1, "[8589934591]"}};
  for (auto [type, count, values] : cases) {
    Result<Graph> graph = Graph::load(packedFile(tensorText("t", type, count, 0, 8)));
    ASSERT_EQ(verdict(graph), "ok") << type;
    EXPECT_THAT(graph->toJson(), HasSubstr(std::string(values)));
  }
}

TEST(Packed, IgnoresTensorsThatAreNotNamed) {
  EXPECT_EQ(verdictOn(packedFile(tensorText("t", "I8", 3, 0, 3) + tensorText("f", "F32", 1, 4, 8) +
                                 tensorText("empty", "I8", 0, 1, 1))),
            "ok");
}

TEST(Packed, RefusesADamagedContainerAtStep1) {
  for (const std::string &tensors :
       {tensorText("t", "I8", 9, 0, 9), tensorText("t", "I8", 0, 4, 3),
        tensorText("t", "I16", 3, 0, 8), tensorText("t", "I8", -1, 0, 1),
        std::string(R"(, "t": 1)"),
        tensorText("t", "I8", 4, 0, 4) + tensorText("f", "F32", 1, 3, 7)})
    EXPECT_THAT(verdictOn(packedFile(tensors)), StartsWith("malformed at load:1")) << tensors;
}

TEST(Packed, RefusesEveryTruncation) {
  std::string whole = packedFile(tensorText("t", "I8", 8, 0, 8));
  for (size_t size = 0; size < whole.size(); ++size)
    ASSERT_THAT(verdictOn(whole.substr(0, size)), StartsWith("malformed at load:1")) << size;
}

TEST(Packed, RefusesABadReferenceAtStep3) {
  std::string one = tensorText("t", "I8", 1, 0, 1);
  std::string twice = opText(
      "conv",
      R"("channels": 1, "kernel": [1, 1], "weights": {"tensor": "t"}, "bias": {"tensor": "t"})");
  for (const std::string &file :
       {kTable, packedFile(""), packedFile(tensorText("t", "U64", 1, 0, 8)),
        packedFile(tensorText("t", "F32", 2, 0, 8)), packedFile(one, graphText(twice)),
        packedFile(one, graphText(opText("take", R"("indices": {"tensor": "t"})")))})
    EXPECT_THAT(verdictOn(file), StartsWith("malformed at load:3")) << file;
}

class EveryOperator : public testing::Test {
protected:
  Graph graph = std::move(*Graph::loadFile(WAIOPS_EVERY_OPERATOR));
};

TEST_F(EveryOperator, IsInTheSample) {
  std::set<std::string_view> used;
  for (const Node &node : graph.listing().nodes)
    used.insert(nameOf(node.op));
  EXPECT_THAT(used, testing::UnorderedElementsAreArray(ops::operatorNames()));
}

TEST_F(EveryOperator, SurvivesPacking) {
  std::string bytes = graph.toPacked().bytes;
  Result<Graph> again = Graph::load(bytes);
  ASSERT_EQ(verdict(again), "ok");
  EXPECT_EQ(again->toJson(), graph.toJson());
  EXPECT_EQ(again->toPacked().bytes, bytes);
}

TEST_F(EveryOperator, HasItsResourcesWhereThePackedGraphSays) {
  PackedGraph packed = graph.toPacked();
  size_t lists = 0;
  for (const Node &node : graph.listing().nodes)
    for (const ops::Field &field : ops::writtenFieldsOf(node.op)) {
      if (!field.stored)
        continue;
      const ops::Constants &list = *std::get<ops::Constants *>(field.slot);
      uint64_t offset = packed.offsetBytes.at(std::string(list.resource()));
      EXPECT_EQ(offset % 8, 0U);
      ops::Constants stored(&packed.bytes[offset], list.size(), list.elementBytes(), {});
      for (int64_t index = 0; index < list.size(); ++index)
        EXPECT_EQ(stored[index], list[index]) << list.resource();
      ++lists;
    }
  EXPECT_EQ(lists, 7U);
}

} // namespace
} // namespace waiops
