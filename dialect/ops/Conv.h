// conv and conv_transpose (SPEC §4). Internal.
#pragma once

#include "dialect/ops/Geometry.h"
#include "dialect/ops/Range.h"
#include "dialect/ops/Wiring.h"

#include <numeric>

namespace waiops::ops {

/// What the two directions share.
struct Convolution : Window {
  static constexpr Access kAccess = Access::Contraction;
  static constexpr Arity kArity{1, 1};

  int64_t channels = 0, groups = 1;
  Constants weights, bias;
  int64_t inputChannels = 0;

  int64_t inputsPerGroup() const { return inputChannels / groups; }
  int64_t outputsPerGroup() const { return channels / groups; }
  int64_t taps() const { return kernel[Rows] * kernel[Columns]; }

  Fields fields() {
    return {required("channels", &channels, kChannelsRange),
            required("kernel", kernel, kKernelRange),
            optional("stride", stride, kSideRange),
            optional("dilation", dilation, kSideRange),
            optional("pad", pad, kOffsetRange),
            optional("groups", &groups, kChannelsRange),
            required("weights", &weights).tensor(),
            optional("bias", &bias).tensor()};
  }

  int64_t connect(Wiring &w) {
    inputChannels = w.channels[0];
    w.requireDivides("groups", groups, inputChannels);
    w.requireDivides("groups", groups, channels);
    w.requireLength("weights", weights, channels * inputsPerGroup() * taps());
    w.requireLength("bias", bias, channels);
    return channels;
  }

protected:
  /// Σ Z(w·I[i]) over the inputs of `output`, and over every `step`-th tap from `first` on.
  /// `firstWeight(i)` is where the taps for the group's input number `i` start.
  template <class B, class Function>
  Range<B> boundOfTaps(B &b, int64_t output, Pair first, Pair step, Function firstWeight) const {
    Range<B> sum = exactly(b, 0);
    int64_t firstInput = output / outputsPerGroup() * inputsPerGroup();
    for (int64_t input = 0; input < inputsPerGroup(); ++input) {
      Range<B> x = withZero(b, b.operand(0, firstInput + input));
      for (int64_t u = first[Rows]; u < kernel[Rows]; u += step[Rows])
        for (int64_t v = first[Columns]; v < kernel[Columns]; v += step[Columns]) {
          int64_t weight = weights[firstWeight(input) + u * kernel[Columns] + v];
          sum = sum + between(b, x.lo * weight, x.hi * weight);
        }
    }
    return sum;
  }

  template <class B> Range<B> boundWithBias(B &b, int64_t output, Range<B> sum) const {
    Range<B> start = exactly(b, bias.empty() ? 0 : bias[output]);
    b.forms(withZero(b, start) + sum);
    return start + sum;
  }

  /// One tap's products over a group's inputs, whose weights lie `weightStep` apart.
  template <class A>
  Val<A> sumOfInputs(A &a, Point<A> first, Val<A> firstWeight, int64_t weightStep) const {
    return sumOver(a, inputsPerGroup(), [&](Val<A> input) {
      Val<A> x = a.read(0, Point<A>{first.channel + input, first.row, first.column});
      Val<A> weight = a.lookup(weights, firstWeight + input * weightStep);
      return a.working(weight * x);
    });
  }

  template <class A> Val<A> addBias(A &a, Val<A> output, Val<A> sum) const {
    return bias.empty() ? sum : a.working(sum + perChannel(a, bias, output));
  }
};

struct Conv : Convolution {
  static constexpr std::string_view kName = "conv";

  template <class S> Sides<S> sides(S &s, std::span<const Sides<S>> operands) const {
    return slide(s, operands[0]);
  }

  template <class B> void bound(B &b) const {
    b.eachChannel([&](int64_t output) {
      auto firstWeight = [&](int64_t input) {
        return (output * inputsPerGroup() + input) * taps();
      };
      return boundWithBias(b, output, boundOfTaps(b, output, {0, 0}, {1, 1}, firstWeight));
    });
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    Val<A> firstInput = groupOf(a, at.channel, channels, groups) * inputsPerGroup();
    Val<A> filter = at.channel * (inputsPerGroup() * taps());
    Val<A> sum = sumOver(a, kernel[Rows], [&](Val<A> u) {
      Place<A> row = source(a, Rows, at.row, u);
      Val<A> filterRow = filter + u * kernel[Columns];
      return row.mask(a, sumOver(a, kernel[Columns], [&](Val<A> v) {
                        Place<A> column = source(a, Columns, at.column, v);
                        Point<A> first{firstInput, row.position, column.position};
                        return column.mask(a, sumOfInputs(a, first, filterRow + v, taps()));
                      }));
    });
    return addBias(a, at.channel, sum);
  }
};

struct ConvTranspose : Convolution {
  static constexpr std::string_view kName = "conv_transpose";

  Pair outputPad{};

  /// Two taps are in one residue class when they are a multiple of this apart.
  int64_t period(Axis axis) const { return stride[axis] / std::gcd(stride[axis], dilation[axis]); }

  Fields fields() {
    Fields all = Convolution::fields();
    all.push_back(optional("output_pad", outputPad, kOffsetRange));
    return all;
  }

  void checkFields(Requirements &r) const {
    for (Axis axis : {Rows, Columns}) {
      int64_t limit = std::max(stride[axis], dilation[axis]);
      r.require(outputPad[axis] < limit, "output_pad has ", outputPad[axis],
                ", and must be below max(stride, dilation), which is ", limit);
    }
  }

  template <class S> Sides<S> sides(S &s, std::span<const Sides<S>> operands) const {
    Sides<S> uncropped = formSides(s, onEachAxis<S>([&](Axis axis) {
                                     return (sideOf(operands[0], axis) - 1) * stride[axis] +
                                            (extent(axis) + outputPad[axis]);
                                   }));
    s.formsElements(uncropped.height * uncropped.width * channels,
                    "the uncropped result has {0} elements, and the most allowed is {1}");
    return onEachAxis<S>([&](Axis axis) {
      int64_t pads = pad[axis] + pad[axis + 2];
      s.requireAtMost(s.literal(pads + 1), sideOf(uncropped, axis),
                      byAxis(axis, "the uncropped height is {1}, and the pads need {0}",
                             "the uncropped width is {1}, and the pads need {0}"));
      return sideOf(uncropped, axis) - pads;
    });
  }

  template <class B> void bound(B &b) const {
    Pair step{period(Rows), period(Columns)};
    b.eachChannel([&](int64_t output) {
      int64_t firstInput = output / outputsPerGroup() * inputsPerGroup();
      int64_t inGroup = output % outputsPerGroup();
      auto firstWeight = [&](int64_t input) {
        return ((firstInput + input) * outputsPerGroup() + inGroup) * taps();
      };
      Range<B> sum = exactly(b, 0);
      for (int64_t u = 0; u < std::min(step[Rows], kernel[Rows]); ++u)
        for (int64_t v = 0; v < std::min(step[Columns], kernel[Columns]); ++v)
          sum = hull(b, sum, boundOfTaps(b, output, {u, v}, step, firstWeight));
      return boundWithBias(b, output, sum);
    });
  }

  /// The specification scatters each input; this gathers what lands on one position.
  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    Val<A> group = groupOf(a, at.channel, channels, groups);
    Val<A> firstInput = group * inputsPerGroup();
    // firstInput·outputsPerGroup + (channel − group·outputsPerGroup), with nothing subtracted.
    Val<A> filter = (at.channel + group * ((inputsPerGroup() - 1) * outputsPerGroup())) * taps();
    Val<A> sum = sumOfTaps(a, Rows, at.row, [&](Val<A> u, Val<A> row) {
      Val<A> filterRow = filter + u * kernel[Columns];
      return sumOfTaps(a, Columns, at.column, [&](Val<A> v, Val<A> column) {
        return sumOfInputs(a, Point<A>{firstInput, row, column}, filterRow + v,
                           outputsPerGroup() * taps());
      });
    });
    return addBias(a, at.channel, sum);
  }

private:
  /// Sums `body(tap, source position)` over the taps that land on the result's position `at`.
  template <class A, class Body> Val<A> sumOfTaps(A &a, Axis axis, Val<A> at, Body body) const {
    Val<A> target = at + pad[axis], step = a.literal(stride[axis]);
    if (dilation[axis] == 1) {
      // The residue class is every stride-th tap, and each reads one position before the last.
      Val<A> firstTap = a.remainder(target, step), firstSource = a.quotient(target, step);
      return sumOver(a, (kernel[axis] + stride[axis] - 1) / stride[axis], [&](Val<A> index) {
        Val<A> tap = firstTap + index * stride[axis];
        Place<A> from = placeOf(a, axis, firstSource - index);
        if (kernel[axis] % stride[axis] == 0)
          return from.mask(a, body(tap, from.position));
        Val<A> safeTap = a.min(tap, a.literal(kernel[axis] - 1));
        from.inside = a.both(*from.inside, a.equal(safeTap, tap));
        return from.mask(a, body(safeTap, from.position));
      });
    }
    return sumOver(a, kernel[axis], [&](Val<A> tap) {
      Val<A> offset = target - distance(a, tap, dilation[axis]);
      Val<A> position = nearest(a, axis, a.quotient(a.max(offset, a.literal(0)), step));
      Place<A> from{position, a.equal(distance(a, position, stride[axis]), offset)};
      return from.mask(a, body(tap, position));
    });
  }
};

} // namespace waiops::ops
