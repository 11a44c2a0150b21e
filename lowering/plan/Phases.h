// A convolution's taps along one axis, phase by phase. Internal; free of MLIR.
#pragma once

#include "lowering/plan/Contraction.h"

namespace waiops::lowering {

/// Result position `site·phases() + p` is the sum over phase `p`'s taps.
struct AxisPhases {
  Taps taps;
  /// For each phase and each of its taps, the index into the kernel, or -1 for a weight of 0.
  std::vector<std::vector<int64_t>> kernelIndex{{0}};

  int64_t phases() const { return int64_t(kernelIndex.size()); }
};

AxisPhases phasesOfConv(int64_t kernel, int64_t stride, int64_t dilation, int64_t padBefore);

/// One ordinary convolution for each residue class.
AxisPhases phasesOfTranspose(int64_t kernel, int64_t stride, int64_t dilation, int64_t padBefore);

/// How many taps `sharedWindow` would have.
int64_t sharedWindowTaps(const AxisPhases &axis);
/// The same sums over one window that holds every phase's taps.
AxisPhases sharedWindow(const AxisPhases &axis);

} // namespace waiops::lowering
