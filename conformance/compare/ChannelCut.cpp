#include "conformance/compare/ChannelCut.h"

#include <numeric>

namespace waiops::compare {
namespace {

template <class Op, class... Kinds>
concept OneOf = (std::derived_from<Op, Kinds> || ...);

/// Classes of channels that must stay or go together.
class Ties {
public:
  explicit Ties(const Listing &listing) : listing(listing) {
    starts.push_back(0);
    for (const ListedTensor &tensor : listing.tensors)
      starts.push_back(starts.back() + tensor.channels);
    parents.resize(starts.back());
    std::iota(parents.begin(), parents.end(), 0);
    for (const Node &node : listing.nodes)
      std::visit([&](const auto &op) { addTies(op, node.operands, node); }, node.op);
    for (size_t input = 0, state = 0; input < listing.inputs.size(); ++input)
      if (listing.inputs[input].state)
        tieEach(int(input), listing.nextTensors[state++]);
  }

  /// For every tensor.
  std::vector<Mask> masksKeeping(int tensor, Window kept) {
    std::vector<bool> goes(parents.size());
    for (int64_t channel = 0; channel < channelsOf(tensor); ++channel)
      if (!kept.contains(channel))
        goes[classOf(tensor, channel)] = true;
    std::vector<Mask> masks(listing.tensors.size());
    for (int other = 0; other < std::ssize(masks); ++other)
      for (int64_t channel = 0; channel < channelsOf(other); ++channel)
        masks[other].push_back(!goes[classOf(other, channel)]);
    return masks;
  }

private:
  int64_t channelsOf(int tensor) const { return listing.tensors[tensor].channels; }

  int64_t classOf(int tensor, int64_t channel) {
    int64_t at = starts[tensor] + channel;
    while (parents[at] != at)
      at = parents[at] = parents[parents[at]];
    return at;
  }

  void tie(int a, int64_t ofA, int b, int64_t ofB) {
    int64_t root = classOf(a, ofA);
    parents[root] = classOf(b, ofB);
  }

  /// Cuts both tensors into this many runs, and makes each pair of runs one class.
  void tieGroups(int a, int b, int64_t groups) {
    for (auto [one, other] : {std::pair(a, b), {b, a}})
      for (int64_t channel = 0; channel < channelsOf(one); ++channel)
        tie(one, channel, other,
            channel / (channelsOf(one) / groups) * (channelsOf(other) / groups));
  }

  void tieEach(int a, int b) { tieGroups(a, b, std::min(channelsOf(a), channelsOf(b))); }

  template <class Op> void addTies(const Op &op, std::span<const int> in, const Node &node) {
    int result = node.firstResult;
    if constexpr (OneOf<Op, ops::Convolution>) {
      if (op.groups > 1)
        tieGroups(in[0], result, op.groups);
    } else if constexpr (OneOf<Op, ops::Grouped>) {
      for (int operand : in)
        tieGroups(operand, result, op.groups > 1 ? op.groups : channelsOf(result));
    } else if constexpr (OneOf<Op, ops::FullyConnected>) {
      tieEach(in[1], op.transposeWeights ? in[0] : result);
      if (op.hasBias)
        tieEach(in[2], result);
    } else if constexpr (OneOf<Op, ops::Concat>) {
      for (size_t part = 0; part < in.size(); ++part)
        for (int64_t channel = 0; channel < channelsOf(in[part]); ++channel)
          tie(in[part], channel, result, op.starts[part] + channel);
    } else if constexpr (OneOf<Op, ops::Take>) {
      for (int64_t channel = 0; channel < channelsOf(result); ++channel)
        tie(in[0], op.indices[channel], result, channel);
    } else if constexpr (OneOf<Op, ops::Warp, ops::CropTo, ops::Interleaving>) {
      tieEach(in[0], result);
    } else {
      // Channel by channel, except where one channel is spread or gathered.
      for (int operand : in)
        for (int each = result; each < result + std::ssize(node.out); ++each)
          if (channelsOf(operand) == channelsOf(each))
            tieEach(operand, each);
    }
  }

  const Listing &listing;
  std::vector<int64_t> starts, parents;
};

int64_t countOf(const Mask &mask) { return std::count(mask.begin(), mask.end(), true); }

class Slicer {
public:
  Slicer(Draft &draft, std::vector<Mask> masks) : draft(draft), masks(std::move(masks)) {}

  void run() {
    for (int input = 0; input < std::ssize(draft.listing.inputs); ++input) {
      draft.listing.inputs[input].channels = countOf(masks[input]);
      forEachValue(input, [&](Tensor &value) {
        value.data = sliceOf(value.data, masks[input], value.shape.height * value.shape.width);
        value.shape.channels = countOf(masks[input]);
      });
    }
    for (Node &node : draft.listing.nodes)
      std::visit([&](auto &op) { edit(op, node.operands, masks[node.firstResult]); }, node.op);
  }

private:
  /// Of an input, in each decode. A state input has none.
  void forEachValue(int input, const std::function<void(Tensor &)> &visit) {
    std::span<const InputDeclaration> inputs = draft.listing.inputs;
    auto place = std::ranges::count_if(inputs.first(input), [](auto &each) { return !each.state; });
    if (!inputs[input].state)
      for (Decode &decode : draft.decodes)
        visit(decode.inputs[place]);
  }

  void slice(ops::Constants &list, const Mask &mask, int64_t inner = 1) {
    if (list.size() > 1)
      list = draft.hold(sliceOf(list, mask, inner));
  }

  /// A matrix has channels for its width too. Only an input's can be cut.
  void sliceColumns(int matrix, const Mask &mask) {
    if (matrix >= std::ssize(draft.listing.inputs))
      return;
    if (std::optional<int64_t> &declared = draft.listing.inputs[matrix].maxWidth)
      declared = countOf(mask);
    forEachValue(matrix, [&](Tensor &value) {
      if (value.shape.width != std::ssize(mask))
        return;
      value.data = sliceOf(value.data, mask);
      value.shape.width = countOf(mask);
    });
  }

  void editConvolution(ops::Convolution &op, bool transposed, const Mask &in, const Mask &out) {
    slice(op.weights, transposed ? in : out,
          (transposed ? op.outputsPerGroup() : op.inputsPerGroup()) * op.taps());
    if (op.groups == 1)
      slice(op.weights, transposed ? out : in, op.taps());
    else
      op.groups = countOf(out) / op.outputsPerGroup();
    slice(op.bias, out);
    op.channels = countOf(out);
  }

  template <class Op> void edit(Op &op, std::span<const int> in, const Mask &out) {
    if constexpr (OneOf<Op, ops::Convolution>) {
      editConvolution(op, OneOf<Op, ops::ConvTranspose>, masks[in[0]], out);
    } else if constexpr (OneOf<Op, ops::Grouped>) {
      if (op.groups > 1)
        op.groups = countOf(out) / op.groupSize();
      else if (OneOf<Op, ops::Apply>)
        sliceColumns(in[0], out);
    } else if constexpr (OneOf<Op, ops::FullyConnected>) {
      op.channels = countOf(out);
      sliceColumns(in[1], op.transposeWeights ? out : masks[in[0]]);
    } else if constexpr (OneOf<Op, ops::Scaling>) {
      slice(op.mul, out);
      slice(op.shift, out);
      if constexpr (OneOf<Op, ops::Rescale>)
        slice(op.add, out);
    } else if constexpr (OneOf<Op, ops::Take>) {
      std::vector<int64_t> indices = sliceOf(op.indices, out);
      for (int64_t &index : indices)
        index = std::count(masks[in[0]].begin(), masks[in[0]].begin() + index, true);
      op.indices = draft.hold(std::move(indices));
    } else if constexpr (OneOf<Op, ops::Constant>) {
      slice(op.data, out, op.planeElements());
      op.shape[0] = countOf(out);
    }
  }

  Draft &draft;
  std::vector<Mask> masks;
};

} // namespace

bool cutChannels(Draft &draft, int tensor, Window kept) {
  std::vector<Mask> masks = Ties(draft.listing).masksKeeping(tensor, kept);
  if (std::ranges::any_of(masks, [](const Mask &mask) { return countOf(mask) == 0; }))
    return false;
  Slicer(draft, std::move(masks)).run();
  return true;
}

} // namespace waiops::compare
