#include "dialect/import/real/Convolution.h"

#include "dialect/import/real/Matrices.h"

namespace waiops::importer {
namespace {

/// For one axis and residue: each tap's number, and where it reads.
std::vector<std::array<int64_t, 2>> tapsAlong(const Layer &conv, int axis, int64_t residue) {
  const Window &window = conv.window;
  std::vector<std::array<int64_t, 2>> taps;
  for (int64_t tap = 0; tap < window.kernel[axis]; ++tap) {
    int64_t reach = tap * window.dilation[axis] - window.pad[axis];
    if (!conv.transposed)
      taps.push_back({tap, reach});
    else if ((residue - reach) % window.stride[axis] == 0)
      taps.push_back({tap, (residue - reach) / window.stride[axis]});
  }
  return taps;
}

void convolveGroup(const Layer &conv, const Phase &phase, int64_t group, const RealTensor &x,
                   RealTensor &y) {
  constexpr int64_t kBatch = 512, kMostPatchElements = int64_t{1} << 24;
  int64_t inputs = conv.inputsPerGroup(), outputs = conv.outputsPerGroup();
  int64_t depth = std::ssize(phase.taps) * inputs, width = phase.count(1, y.shape);
  int64_t positions = phase.count(0, y.shape) * width;
  int64_t batch = std::min({kBatch, positions, kMostPatchElements / (depth + 1) + 1});
  std::vector<float> filters(outputs * depth), patches(batch * depth), sums(batch * outputs);
  float *next = filters.data();
  for (int64_t output = group * outputs; output < (group + 1) * outputs; ++output)
    for (const Phase::Tap &tap : phase.taps)
      next = std::copy_n(&conv.weights[(output * conv.window.taps() + tap.index) * inputs], inputs,
                         next);

  for (int64_t first = 0; first < positions; first += batch) {
    int64_t count = std::min(batch, positions - first);
    for (int64_t at = first; at < first + count; ++at)
      gatherPatch(conv, phase, x, group, at / width, at % width,
                  patches.data() + (at - first) * depth);
    if (depth > 0)
      multiplyTransposed(patches.data(), filters.data(), sums.data(), count, outputs, depth);
    for (int64_t at = first; at < first + count; ++at)
      std::copy_n(&sums[(at - first) * outputs], outputs,
                  y.pixel(phase.first[0] + at / width * phase.outputStep[0],
                          phase.first[1] + at % width * phase.outputStep[1]) +
                      group * outputs);
  }
}

} // namespace

int64_t Phase::count(int axis, Shape result) const {
  int64_t side = axis == 0 ? result.height : result.width;
  return (side - first[axis] + outputStep[axis] - 1) / outputStep[axis];
}

std::vector<Phase> phasesOf(const Layer &conv) {
  Phase model;
  (conv.transposed ? model.outputStep : model.inputStep) = conv.window.stride;
  std::vector<Phase> phases;
  for (int64_t row = 0; row < model.outputStep[0]; ++row)
    for (int64_t column = 0; column < model.outputStep[1]; ++column) {
      Phase &phase = phases.emplace_back(model);
      phase.first = {row, column};
      for (auto [u, down] : tapsAlong(conv, 0, row))
        for (auto [v, across] : tapsAlong(conv, 1, column))
          phase.taps.push_back({u * conv.window.kernel[1] + v, down, across});
    }
  return phases;
}

void gatherPatch(const Layer &conv, const Phase &phase, const RealTensor &x, int64_t group,
                 int64_t row, int64_t column, float *patch) {
  int64_t inputs = x.shape.channels / conv.groups;
  for (const Phase::Tap &tap : phase.taps) {
    int64_t r = row * phase.inputStep[0] + tap.row, s = column * phase.inputStep[1] + tap.column;
    if (r < 0 || r >= x.shape.height || s < 0 || s >= x.shape.width)
      std::fill_n(patch, inputs, 0.0F);
    else if (inputs == 1)
      *patch = x.pixel(r, s)[group];
    else
      std::copy_n(x.pixel(r, s) + group * inputs, inputs, patch);
    patch += inputs;
  }
}

RealTensor convolve(const Layer &conv, const RealTensor &x, Shape result) {
  RealTensor y(result);
  for (const Phase &phase : phasesOf(conv))
    for (int64_t group = 0; group < conv.groups; ++group)
      convolveGroup(conv, phase, group, x, y);
  y.forEach([&](int64_t channel, size_t at) { y.data[at] += forChannel(conv.offset, channel); });
  return y;
}

} // namespace waiops::importer
