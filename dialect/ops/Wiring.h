// What an operator's field rules and graph rules (SPEC §5 steps 4 and 6) are written with.
// Internal.
//
//   void checkFields(Requirements &r) const; // optional: the rules among its own fields
//   int64_t connect(Wiring &w);              // the graph rules; gives the results' channels
#pragma once

#include "dialect/ops/Constants.h"
#include "runtime/core/Text.h"

#include <optional>

namespace waiops::ops {

struct Arity {
  int64_t leastOperands, mostOperands;
  int results = 1;
};

/// Keeps the first rule that fails.
class Requirements {
public:
  /// The parts, strings and integers, say what was found and what is allowed.
  template <class... Parts> void require(bool holds, const Parts &...parts) {
    if (!holds && !firstFault)
      firstFault = joinText(parts...);
  }
  const std::optional<std::string> &fault() const { return firstFault; }

private:
  std::optional<std::string> firstFault;
};

class Wiring : public Requirements {
public:
  std::span<const int64_t> channels; ///< Of each operand; as many as the arity allows.
  bool oneTensor = false;            ///< Whether the first two operands are the same tensor.
  int64_t channelPairs = 0;          ///< Set by an operator whose bound costs that many products.

  void requireChannels(size_t operand, int64_t wanted) {
    require(channels[operand] == wanted, "operand ", operand, " has ", channels[operand],
            " channels, and must have ", wanted);
  }
  int64_t sameChannels() {
    for (size_t operand = 1; operand < channels.size(); ++operand)
      requireChannels(operand, channels[0]);
    return channels[0];
  }
  void requireDivides(std::string_view name, int64_t divisor, int64_t count) {
    require(count % divisor == 0, name, " is ", divisor, ", and must divide ", count, " channels");
  }
  void requireLength(std::string_view name, const Constants &list, int64_t wanted) {
    require(!list.given() || list.size() == wanted, name, " has ", list.size(),
            " entries, and must have ", wanted);
  }
  void requirePerChannel(std::string_view name, const Constants &list) {
    require(!list.given() || list.size() == 1 || list.size() == channels[0], name, " has ",
            list.size(), " entries, and must have 1, or one for each of ", channels[0],
            " channels");
  }
};

} // namespace waiops::ops
