#include "dialect/import/quantise/Weights.h"

#include "dialect/import/real/Matrices.h"

#include <cmath>
#include <numeric>

namespace waiops::importer {
namespace {

/// The greatest weight that two signed 8-bit limbs hold.
constexpr double kTwoLimbs = 32639;
/// Weights give up precision to keep a sum within 32 bits, but not below this many steps.
constexpr double kLeastWideSteps = 2047;

class Rounder {
public:
  Rounder(const Layer &conv, const InputSteps &input, int bits)
      : conv(conv), input(input), count(conv.weightsPerOutput()),
        top(std::min(kTwoLimbs, std::ldexp(1, bits - 1) - 1)) {}

  /// Leaves each weight in units of its step, not yet rounded.
  void chooseSteps() {
    result.levels.resize(conv.weights.size());
    Reals scaled(count);
    for (int64_t output = 0; output < conv.shape.channels; ++output) {
      double largest = 0, total = 0, bias = forChannel(conv.offset, output);
      const double *scales = &input.scale[conv.inputOf(output, 0)];
      for (int64_t k = 0, inputs = conv.inputsPerGroup(); k < count; ++k) {
        scaled[k] = conv.weights[output * count + k] * scales[k % inputs];
        largest = std::max(largest, std::abs(scaled[k]));
        total += std::abs(scaled[k]);
      }
      double step = largest / top, fitting = (total * input.peak + std::abs(bias)) / 0x1.8p30;
      if (largest / fitting >= kLeastWideSteps)
        step = std::max(step, fitting);
      step = std::max(step, std::abs(bias) / (top * input.peak > 0x1p24 ? 0x1p44 : 0x1p30));
      step = step > 0 ? step : 1e-20;
      for (int64_t k = 0; k < count; ++k)
        result.levels[output * count + k] = float(scaled[k] / step);
      result.step.push_back(step);
      result.bias.push_back(bias);
    }
  }

  /// Weights ŵ in place of w cost (w − ŵ)ᵀ·M·(w − ŵ) + ŵᵀ·N·ŵ, for the input's moments M and its
  /// noise N. With M + N = Uᵀ·U, that is ‖U·(w − ŵ) − U⁻ᵀ·N·w‖² and a constant. Row j of U involves
  /// only the weights from j on, so going from the last to the first, each can cancel its own row.
  void roundBlock(const Moments &moments) {
    if (moments.count == 0)
      return;
    int64_t size = std::ssize(moments.weights);
    Reals scales;
    for (int64_t k : moments.weights)
      scales.push_back(input.scale[conv.inputOf(moments.group * conv.outputsPerGroup(), k)]);
    auto moment = [&](int64_t i, int64_t j) {
      return moments.gram[std::min(i, j) * size + std::max(i, j)] / (scales[i] * scales[j]);
    };
    // The weakest inputs come first, and so are rounded last, when none is left to help them.
    std::vector<int64_t> order(size);
    std::iota(order.begin(), order.end(), 0);
    std::sort(order.begin(), order.end(), [&](int64_t i, int64_t j) {
      return std::pair(moment(i, i), i) < std::pair(moment(j, j), j);
    });
    double mean = 0;
    for (int64_t i = 0; i < size; ++i)
      mean += moment(i, i) / double(size);
    // Few positions give moments that are mostly chance, and are trusted the less.
    double damping = 0.001 + 0.25 * double(size) / moments.count;
    std::vector<float> factor(size * size), noise(size);
    for (int64_t i = 0; i < size && mean > 0; ++i) {
      for (int64_t j = i; j < size; ++j)
        factor[i * size + j] = float(moment(order[i], order[j]) / mean);
      // Rounding adds a twelfth of a step squared to every value but 0, and at most the value.
      if (input.rounded)
        noise[i] = std::min(float(moments.nonZero[order[i]] / 12 / mean), factor[i * size + i]);
      factor[i * size + i] += float(damping) + noise[i];
    }
    if (!factorCholesky(factor.data(), size))
      return;

    double phases = conv.transposed ? conv.window.stride[0] * conv.window.stride[1] : 1;
    std::vector<float> errors(size), pull(size);
    for (int64_t member = 0; member < conv.outputsPerGroup(); ++member) {
      int64_t output = moments.group * conv.outputsPerGroup() + member;
      for (int64_t j = 0; j < size; ++j)
        pull[j] = noise[j] * result.levels[output * count + moments.weights[order[j]]];
      solveTransposed(factor.data(), size, pull.data());
      for (int64_t j = size - 1; j >= 0; --j) {
        float &level = result.levels[output * count + moments.weights[order[j]]];
        const float *row = &factor[j * size + j];
        float rounded =
            nearest(level + (dot(row + 1, &errors[j] + 1, size - j - 1) - pull[j]) / *row);
        errors[j] = level - rounded;
        level = rounded;
        result.bias[output] += errors[j] * result.step[output] * moments.sums[order[j]] /
                               (scales[order[j]] * moments.count * phases);
      }
    }
  }

  RoundedWeights finish() {
    for (float &level : result.levels)
      level = nearest(level);
    return std::move(result);
  }

private:
  float nearest(float level) const { return std::clamp<float>(std::rint(level), -top, top); }

  const Layer &conv;
  const InputSteps &input;
  int64_t count;
  double top;
  RoundedWeights result;
};

} // namespace

RoundedWeights roundWeights(const Layer &conv, const InputSteps &input, int bits,
                            const std::vector<Moments> &moments) {
  Rounder rounder(conv, input, bits);
  rounder.chooseSteps();
  for (const Moments &block : moments)
    rounder.roundBlock(block);
  return rounder.finish();
}

Layer withWeights(const Layer &conv, const RoundedWeights &rounded, const Reals &inputScale) {
  Layer changed = conv;
  changed.offset = rounded.bias;
  int64_t count = conv.weightsPerOutput();
  for (int64_t output = 0; output < conv.shape.channels; ++output)
    for (int64_t k = 0; k < count; ++k)
      changed.weights[output * count + k] =
          float(rounded.levels[output * count + k] * rounded.step[output] /
                inputScale[conv.inputOf(output, k)]);
  return changed;
}

} // namespace waiops::importer
