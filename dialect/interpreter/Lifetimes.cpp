#include "dialect/interpreter/Lifetimes.h"

#include "runtime/core/HostLimits.h"

#include <numeric>

namespace waiops {

Lifetimes::Lifetimes(const Listing &listing)
    : listing(listing), kept(listing.outputTensors), ending(listing.nodes.size()) {
  kept.insert(kept.end(), listing.nextTensors.begin(), listing.nextTensors.end());
  std::vector<bool> neededLater(listing.tensors.size());
  for (int tensor : kept)
    neededLater[tensor] = true;

  for (size_t index = ending.size(); index-- > 0;) {
    const Node &node = listing.nodes[index];
    std::vector<int> touched = node.operands;
    for (int result = 0; result < std::ssize(node.out); ++result)
      touched.push_back(node.firstResult + result);
    for (int tensor : touched)
      if (!neededLater[tensor]) {
        neededLater[tensor] = true;
        ending[index].push_back(tensor);
      }
  }
}

uint64_t Lifetimes::peakBytes(std::span<const uint64_t> tensorBytes) const {
  std::span<const uint64_t> inputs = tensorBytes.first(listing.inputs.size());
  uint64_t live = std::reduce(inputs.begin(), inputs.end()), peak = 0;
  for (size_t index = 0; index < ending.size(); ++index) {
    const Node &node = listing.nodes[index];
    for (size_t result = 0; result < node.out.size(); ++result)
      live += tensorBytes[node.firstResult + result];
    peak = std::max(peak, live);
    for (int tensor : ending[index])
      live -= tensorBytes[tensor];
  }
  for (int tensor : kept) // each is copied out at the end
    live += tensorBytes[tensor];
  return std::max(peak, live);
}

Status Lifetimes::checkMemory(std::span<const Shape> shapes,
                              std::optional<uint64_t> capBytes) const {
  std::vector<uint64_t> bytes;
  for (const Shape &shape : shapes)
    bytes.push_back(shape.elements() * sizeof(int64_t));
  uint64_t hostBytes = hostLimits().memoryBytes;
  if (uint64_t needed = peakBytes(bytes); needed > hostBytes)
    return Failure{Code::DeviceLimit, joinText("the interpreter needs ", needed,
                                               " bytes, and this machine has ", hostBytes)};

  std::fill_n(bytes.begin(), listing.inputs.size(), 0);
  for (int tensor : kept)
    bytes[tensor] = 0;
  if (uint64_t working = peakBytes(bytes); capBytes && working > *capBytes)
    return Failure{Code::DeviceLimit,
                   joinText("the interpreter needs ", working,
                            " bytes of working memory, and the cap is ", *capBytes)};
  return ok();
}

} // namespace waiops
