// fully_connected (SPEC §4). Internal.
#pragma once

#include "dialect/ops/Geometry.h"
#include "dialect/ops/Range.h"
#include "dialect/ops/Wiring.h"

namespace waiops::ops {

/// The operands are x, the weights, and perhaps the bias.
struct FullyConnected {
  static constexpr std::string_view kName = "fully_connected";
  static constexpr Access kAccess = Access::Contraction;
  static constexpr Arity kArity{2, 3};

  int64_t channels = 0;
  bool transposeWeights = false;
  int64_t inputChannels = 0;
  bool hasBias = false;

  Fields fields() {
    return {required("channels", &channels, kChannelsRange),
            optional("transpose_weights", &transposeWeights)};
  }

  int64_t connect(Wiring &w) {
    inputChannels = w.channels[0];
    hasBias = w.channels.size() == 3;
    w.requireChannels(1, transposeWeights ? inputChannels : channels);
    if (hasBias)
      w.requireChannels(2, channels);
    w.channelPairs = channels * inputChannels;
    return channels;
  }

  template <class S> Sides<S> sides(S &s, std::span<const Sides<S>> operands) const {
    Val<S> one = s.literal(1);
    s.requireEqual(operands[1].height, one, "the weights' height is {0}, and must be {1}");
    s.requireEqual(operands[1].width, s.literal(transposeWeights ? channels : inputChannels),
                   "the weights' width is {0}, and must be {1}");
    if (hasBias) {
      s.requireEqual(operands[2].height, one, "the bias's height is {0}, and must be {1}");
      s.requireEqual(operands[2].width, one, "the bias's width is {0}, and must be {1}");
    }
    return operands[0];
  }

  template <class B> void bound(B &b) const {
    b.eachChannel([&](int64_t output) {
      Range<B> sum = exactly(b, 0);
      for (int64_t input = 0; input < inputChannels; ++input) {
        Range<B> weight = b.operand(1, transposeWeights ? input : output);
        sum = sum + withZero(b, multiply(b, weight, b.operand(0, input)));
      }
      Range<B> bias = hasBias ? b.operand(2, output) : exactly(b, 0);
      b.forms(withZero(b, bias) + sum);
      return bias + sum;
    });
  }

  template <class A> Val<A> element(A &a, int, Point<A> at) const {
    Val<A> zero = a.literal(0);
    Val<A> sum = sumOver(a, inputChannels, [&](Val<A> input) {
      Val<A> x = a.read(0, Point<A>{input, at.row, at.column});
      Val<A> weight = a.read(1, transposeWeights ? Point<A>{input, zero, at.channel}
                                                 : Point<A>{at.channel, zero, input});
      return a.working(weight * x);
    });
    return hasBias ? a.working(sum + a.read(2, Point<A>{at.channel, zero, zero})) : sum;
  }
};

} // namespace waiops::ops
