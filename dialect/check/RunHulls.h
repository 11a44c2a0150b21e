// The hull of any run of a list of intervals, in constant time. Internal to dialect/check.
#pragma once

#include "dialect/ops/Interval.h"

#include <bit>
#include <vector>

namespace waiops {

/// A run is the end of one block, some whole blocks, and the start of another.
class RunHulls {
public:
  explicit RunHulls(std::vector<Interval> list)
      : entries(std::move(list)), fromBlockStart(entries), toBlockEnd(entries) {
    for (size_t index = 1, mirror = entries.size() - 1; index < entries.size(); ++index, --mirror) {
      if (index % kBlock != 0)
        fromBlockStart[index] = hull(fromBlockStart[index - 1], entries[index]);
      if (mirror % kBlock != 0)
        toBlockEnd[mirror - 1] = hull(entries[mirror - 1], toBlockEnd[mirror]);
    }
    size_t count = entries.size() / kBlock;
    blocks.resize(std::bit_width(count));
    for (size_t level = 0, width = 1; level < blocks.size(); ++level, width *= 2)
      for (size_t first = 0; first + width <= count; ++first)
        blocks[level].push_back(
            level == 0 ? toBlockEnd[first * kBlock]
                       : hull(blocks[level - 1][first], blocks[level - 1][first + width / 2]));
  }

  /// Of the entries from `first` to `last`, both included.
  Interval operator()(size_t first, size_t last) const {
    size_t firstWhole = first / kBlock + 1, endWhole = last / kBlock;
    if (firstWhole > endWhole) {
      Interval all = entries[first];
      while (first < last)
        all = hull(all, entries[++first]);
      return all;
    }
    Interval ends = hull(toBlockEnd[first], fromBlockStart[last]);
    if (firstWhole == endWhole)
      return ends;
    size_t level = std::bit_width(endWhole - firstWhole) - 1;
    const std::vector<Interval> &spans = blocks[level];
    return hull(ends, hull(spans[firstWhole], spans[endWhole - (size_t{1} << level)]));
  }

private:
  static constexpr size_t kBlock = 16;

  std::vector<Interval> entries, fromBlockStart, toBlockEnd;
  std::vector<std::vector<Interval>> blocks; ///< At [k][i], the hull of 2^k blocks from block i.
};

} // namespace waiops
