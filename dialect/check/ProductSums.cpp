#include "dialect/check/ProductSums.h"

namespace waiops {
namespace {

using Unsigned128 = unsigned __int128;

/// `count` channels of a tensor.
struct Channels {
  BoundsView bounds;
  int64_t count;
};

/// Term by term. Z(I·J) is Z(I)·Z(J), whose corners have known signs.
std::optional<Interval> sumOfProducts(BoundsView weights, Channels inputs) {
  ptrdiff_t weightStep = weights.size() > 1, inputStep = inputs.bounds.size() > 1;
  int64_t terms = weightStep + inputStep > 0 ? inputs.count : 1;
  const Interval *weight = weights.data(), *input = inputs.bounds.data();
  Interval sum;
  for (int64_t term = 0; term < terms; ++term, weight += weightStep, input += inputStep) {
    Interval w = hull(*weight, {}), x = hull(*input, {});
    int64_t lowLow = 0, lowHigh = 0, highLow = 0, highHigh = 0;
    if (__builtin_mul_overflow(w.lo, x.lo, &lowLow) ||
        __builtin_mul_overflow(w.lo, x.hi, &lowHigh) ||
        __builtin_mul_overflow(w.hi, x.lo, &highLow) ||
        __builtin_mul_overflow(w.hi, x.hi, &highHigh) ||
        __builtin_add_overflow(sum.lo, std::min(lowHigh, highLow), &sum.lo) ||
        __builtin_add_overflow(sum.hi, std::max(lowLow, highHigh), &sum.hi))
      return std::nullopt;
  }
  if (__builtin_mul_overflow(sum.lo, inputs.count / terms, &sum.lo) ||
      __builtin_mul_overflow(sum.hi, inputs.count / terms, &sum.hi))
    return std::nullopt;
  return sum;
}

/// How far an interval reaches on each side of 0.
struct Reach {
  uint64_t below = 0, above = 0;

  static Reach of(Interval x) {
    return {0 - uint64_t(std::min<int64_t>(x.lo, 0)), uint64_t(std::max<int64_t>(x.hi, 0))};
  }
};

/// Each end of a product is the greater of two corners, and which one depends only on the ratio of
/// the input's reaches. In that order, an end of the whole sum is two products of running totals.
class SortedInputs {
public:
  explicit SortedInputs(BoundsView bounds) {
    for (Interval bound : bounds)
      if (bound != Interval{})
        inputs.push_back(Reach::of(bound));
    std::ranges::sort(inputs, [](Reach x, Reach y) {
      return Unsigned128{x.below} * y.above < Unsigned128{y.below} * x.above;
    });
    size_t count = inputs.size();
    totals.resize(count + 1);
    for (size_t index = 0; index < count; ++index) {
      totals[index + 1].above = saturatedSum(totals[index].above, inputs[index].above);
      size_t mirror = count - 1 - index;
      totals[mirror].below = saturatedSum(totals[mirror + 1].below, inputs[mirror].below);
    }
  }

  std::optional<Interval> sumFor(Interval weight) const {
    Reach w = Reach::of(weight);
    Unsigned128 below = sumOfGreater(w.above, w.below), above = sumOfGreater(w.below, w.above);
    Reach most = Reach::of(ops::kAnyInteger);
    if (below > most.below || above > most.above)
      return std::nullopt;
    return Interval{int64_t(0 - uint64_t(below)), int64_t(above)};
  }

private:
  /// A total that is cut short is still too large for any factor but 0.
  static uint64_t saturatedSum(uint64_t x, uint64_t y) { return x > ~y ? UINT64_MAX : x + y; }

  /// Σ max(timesBelow·below, timesAbove·above).
  Unsigned128 sumOfGreater(Unsigned128 timesBelow, Unsigned128 timesAbove) const {
    auto split = std::ranges::partition_point(
        inputs, [&](Reach x) { return timesBelow * x.below < timesAbove * x.above; });
    Reach total = totals[split - inputs.begin()];
    return timesBelow * total.below + timesAbove * total.above;
  }

  std::vector<Reach> inputs;
  /// At each split: `above` over the inputs before it, and `below` over the rest.
  std::vector<Reach> totals;
};

/// Appends the sum over all the inputs for each weight, and says whether they all fit.
bool appendSums(Channels weights, Channels inputs, std::vector<Interval> &sums) {
  constexpr size_t kFewestWorthSorting = 40;
  std::optional<SortedInputs> sorted;
  if (std::min(weights.bounds.size(), inputs.bounds.size()) >= kFewestWorthSorting)
    sorted.emplace(inputs.bounds);
  for (const Interval &weight : weights.bounds) {
    std::optional<Interval> sum =
        sorted ? sorted->sumFor(weight) : sumOfProducts({&weight, 1}, inputs);
    if (!sum)
      return false;
    sums.insert(sums.end(), weights.bounds.size() == 1 ? weights.count : 1, *sum);
  }
  return true;
}

Channels slice(BoundsView bounds, int64_t first, int64_t count) {
  return {bounds.size() == 1 ? bounds : bounds.subspan(first, count), count};
}

} // namespace

std::vector<Interval> productSumsOf(const ops::Operator &op, std::span<const BoundsView> operands,
                                    int64_t channels) {
  std::vector<Interval> sums;
  if (const auto *dense = std::get_if<ops::FullyConnected>(&op)) {
    Channels inputs{operands[0], dense->inputChannels};
    if (!dense->transposeWeights)
      appendSums({operands[1], channels}, inputs, sums);
    else if (std::optional<Interval> sum = sumOfProducts(operands[1], inputs))
      sums.assign(channels, *sum);
  } else if (const auto *apply = std::get_if<ops::Apply>(&op)) {
    int64_t size = apply->groupSize();
    for (int64_t first = 0; first < channels; first += size)
      if (!appendSums(slice(operands[0], first, std::min(size, channels)),
                      slice(operands[1], first, size), sums))
        break;
  }
  return sums;
}

} // namespace waiops
