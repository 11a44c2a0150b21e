// What a decode is told when a tensor has too many elements.
#include "dialect/graph/Outline.h"
#include "runtime/core/Signature.h"
#include "test/dialect/GraphText.h"

namespace waiops {
namespace {

using testing::EndsWith;

std::string verdictAt(Shape shape, const std::string &operators, int64_t maxElems) {
  std::string text = graphText(operators, kByteInput, joinText(R"(, "max_elems": )", maxElems));
  std::string found = verdict(evaluateSignature(signatureOf(*Graph::load(text)), {{&shape, 1}}));
  EXPECT_EQ(verdict((*Outline::read(text))->admits({{&shape, 1}})), found);
  return found;
}

/// Rounds the sides up to a multiple of 16, and then of `multiple`.
std::string growing(int64_t multiple) {
  return joinText(R"({"op": "pad_rep", "in": ["x"], "out": ["a"], "multiple": 16},
                     {"op": "pad_rep", "in": ["a"], "out": ["y"], "multiple": )",
                  multiple, "}");
}

TEST(MaxElems, IsAdvisedAtWhatTheLargestTensorNeeds) {
  EXPECT_THAT(verdictAt({1, 1, 1}, growing(256), 100), EndsWith("max_elems to at least 65536"));
  EXPECT_EQ(verdictAt({1, 1, 1}, growing(256), 65536), "ok");
  EXPECT_THAT(verdictAt({1, 1, 1 << 24}, growing(256), 1 << 26),
              EndsWith("max_elems to at least 4294967296"));
}

TEST(MaxElems, IsAdvisedForAnInput) {
  EXPECT_THAT(verdictAt({1, 16, 16}, growing(16), 100), EndsWith("max_elems to at least 256"));
  EXPECT_THAT(verdictAt({1, 1 << 26, 1 << 26}, growing(16), 100), HasSubstr("no max_elems allows"));
}

TEST(MaxElems, IsNotAdvisedWhereNoValueWouldDo) {
  for (int64_t maxElems : {int64_t{1} << 26, int64_t{1} << 32})
    EXPECT_THAT(verdictAt({1, 1, (1 << 24) + 1}, growing(256), maxElems),
                testing::AllOf(StartsWith("too_large"), HasSubstr("no max_elems allows"),
                               testing::Not(HasSubstr("raise"))));
}

} // namespace
} // namespace waiops
