#include "lowering/plan/Phases.h"

#include <numeric>

namespace waiops::lowering {
namespace {

/// The positions that any phase reads at site 0 are `origin + i·pitch`, for `i` up to `last`.
struct Reach {
  int64_t origin = 0, pitch = 0, last = 0;
};

Reach reachOf(const Taps &taps, int64_t pitch) {
  Reach reach{*std::ranges::min_element(taps.first), pitch};
  int64_t farthest = 0;
  for (int64_t phase = 0; phase < taps.phases(); ++phase) {
    int64_t offset = taps.first[phase] - reach.origin;
    reach.pitch = std::gcd(reach.pitch, std::gcd(offset, taps.count[phase] > 1 ? taps.tapStep : 0));
    farthest = std::max(farthest, offset + (taps.count[phase] - 1) * taps.tapStep);
  }
  reach.pitch = std::max<int64_t>(reach.pitch, 1);
  reach.last = farthest / reach.pitch;
  return reach;
}

} // namespace

HaloAxis::HaloAxis(const Taps &taps, int64_t sites) {
  Reach reach = reachOf(taps, taps.step);
  origin = reach.origin;
  sample = reach.pitch;
  step = taps.step / sample;
  tapStep = taps.tapStep / sample;
  extent = (sites - 1) * step + reach.last + 1;
  for (int64_t first : taps.first)
    offset.push_back((first - origin) / sample);
}

AxisPhases phasesOfConv(int64_t kernel, int64_t stride, int64_t dilation, int64_t padBefore) {
  std::vector<int64_t> indices(kernel);
  std::iota(indices.begin(), indices.end(), 0);
  return {{stride, dilation, {-padBefore}, {kernel}}, {indices}};
}

AxisPhases phasesOfTranspose(int64_t kernel, int64_t stride, int64_t dilation, int64_t padBefore) {
  // Tap u lands on phase p from the input at site + (p + pad - u·dilation) / stride, where that
  // divides. The last tap reads the earliest input. A phase with no taps borrows its position.
  auto phaseOf = [&](int64_t u) { return ((u * dilation - padBefore) % stride + stride) % stride; };
  auto offsetOf = [&](int64_t u) { return (phaseOf(u) + padBefore - u * dilation) / stride; };
  AxisPhases axis;
  axis.taps = {1, dilation / std::gcd(stride, dilation),
               std::vector<int64_t>(stride, offsetOf(kernel - 1)), std::vector<int64_t>(stride, 0)};
  axis.kernelIndex.assign(stride, {});
  for (int64_t u = kernel - 1; u >= 0; --u) {
    int64_t phase = phaseOf(u);
    if (axis.taps.count[phase]++ == 0)
      axis.taps.first[phase] = offsetOf(u);
    axis.kernelIndex[phase].push_back(u);
  }
  return axis;
}

int64_t sharedWindowTaps(const AxisPhases &axis) { return reachOf(axis.taps, 0).last + 1; }

AxisPhases sharedWindow(const AxisPhases &axis) {
  Reach reach = reachOf(axis.taps, 0);
  AxisPhases shared;
  shared.taps = {axis.taps.step, reach.pitch, {reach.origin}, {reach.last + 1}};
  shared.kernelIndex.assign(axis.phases(), std::vector<int64_t>(reach.last + 1, -1));
  for (int64_t phase = 0; phase < axis.phases(); ++phase)
    for (int64_t tap = 0; tap < axis.taps.count[phase]; ++tap) {
      int64_t position = axis.taps.first[phase] + tap * axis.taps.tapStep;
      shared.kernelIndex[phase][(position - reach.origin) / reach.pitch] =
          axis.kernelIndex[phase][tap];
    }
  return shared;
}

} // namespace waiops::lowering
