// Convolutions in floating point, as products of matrices. Internal.
#pragma once

#include "dialect/import/real/Network.h"

namespace waiops::importer {

/// The positions of a result that meet the same taps. A plain convolution has one phase, and a
/// transposed one has one for each residue of its stride.
struct Phase {
  struct Tap {
    int64_t index, row, column; ///< In the kernel; and where the phase's first position reads.
  };
  std::vector<Tap> taps;
  std::array<int64_t, 2> first{0, 0}, outputStep{1, 1}, inputStep{1, 1};

  /// How many rows (axis 0) or columns it has in a result of this shape.
  int64_t count(int axis, Shape result) const;
};

std::vector<Phase> phasesOf(const Layer &conv);

/// Copies what one position of the phase reads from a group of `x`: [tap][input of the group].
void gatherPatch(const Layer &conv, const Phase &phase, const RealTensor &x, int64_t group,
                 int64_t row, int64_t column, float *patch);

RealTensor convolve(const Layer &conv, const RealTensor &x, Shape result);

} // namespace waiops::importer
