#include "dialect/check/Schedule.h"

#include <numeric>
#include <queue>
#include <tuple>

namespace waiops {
namespace {

std::vector<size_t> narrowestFirst(const Listing &listing) {
  // Of two with results as wide, the one that reads more may free more.
  using Rank = std::tuple<int64_t, int64_t, size_t>;
  std::priority_queue<Rank, std::vector<Rank>, std::greater<>> ready;
  auto release = [&](size_t index) {
    const Node &node = listing.nodes[index];
    int64_t read = 0;
    for (int operand : node.operands)
      read += listing.tensors[operand].channels;
    ready.emplace(listing.tensors[node.firstResult].channels, -read, index);
  };

  std::vector<std::vector<uint32_t>> readers(listing.tensors.size());
  std::vector<size_t> awaited(listing.nodes.size()), order;
  for (size_t index = 0; index < listing.nodes.size(); ++index) {
    for (int operand : listing.nodes[index].operands)
      if (operand >= std::ssize(listing.inputs)) {
        readers[operand].push_back(index);
        ++awaited[index];
      }
    if (awaited[index] == 0)
      release(index);
  }
  while (!ready.empty()) {
    const Node &node = listing.nodes[order.emplace_back(std::get<size_t>(ready.top()))];
    ready.pop();
    for (size_t result = 0; result < node.out.size(); ++result)
      for (uint32_t reader : readers[node.firstResult + result])
        if (--awaited[reader] == 0)
          release(reader);
  }
  return order;
}

} // namespace

std::vector<size_t> scheduleProof(const Listing &listing, int64_t mostIntervals) {
  int64_t channels = 0;
  for (const ListedTensor &tensor : listing.tensors)
    channels += tensor.channels;
  if (channels > mostIntervals)
    return narrowestFirst(listing);
  std::vector<size_t> order(listing.nodes.size());
  std::iota(order.begin(), order.end(), 0);
  return order;
}

} // namespace waiops
