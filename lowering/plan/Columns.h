// What a region of a kernel runs over at each position. Internal; free of MLIR.
#pragma once

#include "lowering/plan/Storage.h"

#include <vector>

namespace waiops::lowering {

/// `down · across` phases, each of `period` columns, of which the first `channels` are live.
struct Columns {
  int64_t channels = 1, period = 1, down = 1, across = 1;

  static Columns of(int64_t channels) { return {channels, paddedChannels(channels)}; }

  int64_t phases() const { return down * across; }
  int64_t count() const { return phases() * period; }
  /// One past the last live column.
  int64_t liveEnd() const { return count() - period + channels; }
  bool isLive(int64_t column) const { return column % period < channels; }
  /// Padding repeats the last channel, so that whatever it indexes exists.
  int64_t channelOf(int64_t column) const { return std::min(column % period, channels - 1); }
  int64_t phaseOf(int64_t column) const { return column / period; }

  /// `function(channel, phase)` for each column.
  template <class Function> std::vector<int64_t> map(Function function) const {
    std::vector<int64_t> values(count());
    for (int64_t column = 0; column < count(); ++column)
      values[column] = function(channelOf(column), phaseOf(column));
    return values;
  }
};

} // namespace waiops::lowering
