// How long the interpreter keeps each tensor, and whether memory can hold them. Internal to
// dialect/interpreter.
#pragma once

#include "dialect/check/Listing.h"
#include "runtime/core/Status.h"
#include "runtime/core/Tensor.h"

namespace waiops {

class Lifetimes {
public:
  explicit Lifetimes(const Listing &listing);

  /// The tensors that nothing needs once this node has run.
  std::span<const int> endingAt(size_t node) const { return ending[node]; }

  /// Code::DeviceLimit if tensors of these shapes pass the cap or the machine's memory. Waiting for
  /// an allocation to fail is not enough: Linux grants it, and later ends the process.
  Status checkMemory(std::span<const Shape> shapes, std::optional<uint64_t> capBytes) const;

private:
  /// The most that the tensors of these sizes take at once.
  uint64_t peakBytes(std::span<const uint64_t> tensorBytes) const;

  const Listing &listing;
  std::vector<int> kept; ///< The outputs and the next states.
  std::vector<std::vector<int>> ending;
};

} // namespace waiops
