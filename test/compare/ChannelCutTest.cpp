// Cutting channels off an operator's result must leave the other channels as they were.

#include "conformance/compare/ChannelCut.h"
#include "dialect/graph/Writer.h"

#include <gtest/gtest.h>

namespace waiops::compare {
namespace {

bool hasOnlyChannelsOf(const Tensor &part, const Tensor &whole) {
  int64_t plane = whole.shape.height * whole.shape.width, found = 0;
  for (int64_t channel = 0; channel < whole.shape.channels && found < part.shape.channels;
       ++channel)
    found += std::equal(&whole.data[channel * plane], &whole.data[channel * plane] + plane,
                        &part.data[found * plane]);
  return found == part.shape.channels;
}

/// Gives whether the vector had channels to cut.
bool checkCut(const conformance::Vector &vector) {
  Result<Graph> graph = Graph::load(vector.graph);
  if (!graph || graph->listing().nodes.size() != 1 || vector.decodes.empty() ||
      !vector.decodes[0].expected)
    return false;
  const Listing &listing = graph->listing();
  const ops::Operator &op = listing.nodes[0].op;
  // Within one group of these, every channel depends on all the others.
  auto isOneGroup = [](const auto *grouped) { return grouped && grouped->groups == 1; };
  if (isOneGroup(std::get_if<ops::Gram>(&op)) || isOneGroup(std::get_if<ops::Apply>(&op)))
    return false;
  int result = listing.outputTensors[0];
  Draft draft{listing, {vector.decodes[0]}};
  if (!cutChannels(draft, result, {1, listing.tensors[result].channels - 1}))
    return false;

  Result<Graph> smaller = Graph::load(writeText(draft.listing));
  Status status = smaller ? interpret(*smaller, draft.decodes) : smaller.failure();
  if (!status) {
    ADD_FAILURE() << status.failure().describe();
    return true;
  }
  const Tensor &part = draft.decodes[0].expected->front();
  const Tensor &whole = vector.decodes[0].expected->front();
  EXPECT_LT(part.shape.channels, whole.shape.channels);
  EXPECT_TRUE(hasOnlyChannelsOf(part, whole));
  return true;
}

TEST(ChannelCut, KeepsTheOtherChannels) {
  for (const char *name :
       {"apply", "concat", "constant", "conv", "conv_transpose", "fully_connected", "gram", "leaky",
        "pixel_shuffle", "pixel_unshuffle", "rescale", "subpos_split", "take", "warp"}) {
    std::string path = joinText(WAIOPS_CORPUS, "/", name, ".jsonl");
    auto lines = conformance::readVectorLines({&path, 1});
    ASSERT_TRUE(lines);
    int cut = 0;
    for (const conformance::VectorLine &line : *lines) {
      Result<conformance::Vector> vector = line.parse();
      ASSERT_TRUE(vector);
      SCOPED_TRACE(vector->id);
      cut += checkCut(*vector);
    }
    EXPECT_GT(cut, 0) << name;
  }
}

} // namespace
} // namespace waiops::compare
