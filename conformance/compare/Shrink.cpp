#include "conformance/compare/Shrink.h"

#include "conformance/compare/ChannelCut.h"
#include "dialect/check/Walk.h"

namespace waiops::compare {
namespace {

using ops::Axis;
using ops::Columns;
using ops::Rows;

/// Shortens an axis from both ends, in halving steps. `keep` tries a window of what is left, and
/// says whether it was taken. Gives whether any was.
bool trim(const std::function<int64_t()> &size, const std::function<bool(Window)> &keep) {
  int64_t before = size();
  if (before > 1 && keep({0, 1}))
    return true;
  for (auto step = int64_t(std::bit_floor(uint64_t(before))); step > 0;)
    if (int64_t left = size() - step; left <= 0 || !(keep({0, left}) || keep({step, left})))
      step /= 2;
  return size() < before;
}

int64_t sideOf(const Shape &shape, Axis axis) { return axis == Rows ? shape.height : shape.width; }

void crop(Tensor &tensor, Axis axis, Window kept) {
  Mask mask = kept.maskOf(sideOf(tensor.shape, axis));
  tensor.data = sliceOf(tensor.data, mask, axis == Rows ? tensor.shape.width : 1);
  (axis == Rows ? tensor.shape.height : tensor.shape.width) = kept.count;
}

/// How the other inputs follow one that is cropped.
enum class Following { InProportion, ByAsMuch, IfAlike, Never };

Window follow(Following how, Window kept, int64_t leadSide, int64_t side) {
  if (how == Following::InProportion) {
    int64_t count = (kept.count * side + leadSide - 1) / leadSide;
    return {std::min(kept.first * side / leadSide, side - count), count};
  }
  int64_t count = side - (leadSide - kept.count);
  bool follows =
      how == Following::ByAsMuch ? count > 0 : how == Following::IfAlike && side == leadSide;
  return follows ? Window{kept.first, count} : Window{0, side};
}

ops::Convolution *convolutionOf(ops::Operator &op) {
  if (auto *conv = std::get_if<ops::Conv>(&op))
    return conv;
  return std::get_if<ops::ConvTranspose>(&op);
}

/// The list of an operator that looks its results up.
ops::Constants *tableOf(ops::Operator &op) {
  if (auto *table = std::get_if<ops::Table>(&op))
    return &table->values;
  if (auto *softmax = std::get_if<ops::Softmax>(&op))
    return &softmax->values;
  auto *bucketize = std::get_if<ops::Bucketize>(&op);
  return bucketize ? &bucketize->thresholds : nullptr;
}

/// The numbers that force an operator's tensors to be large: pads and a crop's window.
std::vector<std::pair<int64_t *, int64_t>> extentsOf(ops::Operator &op) {
  std::vector<std::pair<int64_t *, int64_t>> extents; // and the least value of each
  for (const ops::Field &field : ops::fieldsOf(op))
    if (auto *const *either = std::get_if<ops::IntegerOrScalar *>(&field.slot)) {
      if (!(*either)->scalar)
        extents.emplace_back(&(*either)->value, field.range.lo);
    } else if (field.name == "pad") {
      for (int64_t &pad : std::get<std::span<int64_t>>(field.slot))
        extents.emplace_back(&pad, 0);
    }
  return extents;
}

/// It removes no operator, so their numbers and those of tensors stay as they are.
class Shrinker {
public:
  Shrinker(Judge &judge, Specimen &specimen) : judge(judge), specimen(specimen) {}

  void run() {
    // Sides come last. A fault that depends on values needs many positions at which to survive the
    // other cuts, which change those values.
    for (bool progress = true; progress;) {
      progress = cutDecodes();
      for (int tensor = int(specimen.listing().tensors.size()); tensor-- > 0;)
        progress |= cutChannelsOf(tensor);
      for (size_t node = 0; node < specimen.listing().nodes.size(); ++node)
        progress |= cutConstantsOf(node);
      progress |= cutScalars();
      progress |= cutSides(0);
    }
    for (size_t decode = 0; decode < specimen.decodes.size(); ++decode)
      for (size_t input = 0; input < specimen.decodes[0].inputs.size(); ++input)
        clearInput(decode, input);
    for (size_t node = 0; node < specimen.listing().nodes.size(); ++node)
      clearWeights(node);
  }

  bool cutSides(int64_t enoughElements) {
    bool progress = false;
    for (size_t lead = 0; lead < specimen.decodes[0].inputs.size(); ++lead)
      for (Axis axis : {Rows, Columns}) {
        auto side = [&] { return sideOf(specimen.decodes.back().inputs[lead].shape, axis); };
        progress |= trim(side, [&](Window kept) {
          // Where the aim is only to make room, no step takes more than half.
          if (enoughElements > 0 && (2 * kept.count < side() || elements() <= enoughElements))
            return false;
          return cropInputs(lead, axis, kept);
        });
      }
    return progress;
  }

private:
  bool edit(const std::function<bool(Draft &)> &change) {
    Draft draft{specimen.listing(), specimen.decodes};
    return change(draft) && judge.adopt(specimen, draft);
  }

  ops::Operator operatorAt(size_t node) const { return specimen.listing().nodes[node].op; }

  /// Of all tensors, in the first decode.
  int64_t elements() const {
    std::vector<Shape> passed;
    for (const Tensor &input : specimen.decodes[0].inputs)
      passed.push_back(input.shape);
    int64_t count = 0;
    if (auto shapes = Walk(specimen.listing()).shapes({passed, specimen.decodes[0].scalars}))
      for (const Shape &shape : *shapes)
        count += shape.elements();
    return count;
  }

  bool cutDecodes() {
    return trim([&] { return std::ssize(specimen.decodes); },
                [&](Window kept) {
                  auto first = specimen.decodes.begin() + kept.first;
                  return judge.adopt(specimen, std::vector(first, first + kept.count));
                });
  }

  bool cropInputs(size_t lead, Axis axis, Window kept) {
    int64_t leadSide = sideOf(specimen.decodes.back().inputs[lead].shape, axis);
    std::vector<std::vector<Tensor>> tried;
    for (Following how :
         {Following::InProportion, Following::ByAsMuch, Following::IfAlike, Following::Never}) {
      std::vector<Decode> decodes = specimen.decodes;
      for (Decode &decode : decodes)
        for (size_t index = 0; index < decode.inputs.size(); ++index)
          crop(decode.inputs[index], axis,
               follow(index == lead ? Following::InProportion : how, kept, leadSide,
                      sideOf(decode.inputs[index].shape, axis)));
      if (std::ranges::count(tried, decodes.back().inputs) > 0)
        continue;
      tried.push_back(decodes.back().inputs);
      if (judge.adopt(specimen, std::move(decodes)))
        return true;
    }
    return false;
  }

  /// Lowers a number toward `least`. `take` tries a value.
  static bool lower(int64_t least, const std::function<int64_t()> &value,
                    const std::function<bool(int64_t)> &take) {
    return trim([&] { return value() - least + 1; },
                [&](Window kept) { return kept.first == 0 && take(least + kept.count - 1); });
  }

  /// A crop's scalars keep the inputs from shrinking. Any decode may be the last one left.
  bool cutScalars() {
    bool progress = false;
    for (size_t index = 0; index < specimen.listing().scalars.size(); ++index) {
      auto value = [&] { return specimen.decodes.back().scalars[index]; };
      if (value() <= 1 || value() > ops::kSideRange.hi)
        continue;
      progress |= lower(1, value, [&](int64_t less) {
        std::vector<Decode> decodes = specimen.decodes;
        for (Decode &decode : decodes)
          decode.scalars[index] = less;
        return judge.adopt(specimen, std::move(decodes));
      });
    }
    return progress;
  }

  bool cutChannelsOf(int tensor) {
    return trim([&] { return specimen.listing().tensors[tensor].channels; },
                [&](Window kept) {
                  return edit([&](Draft &draft) { return cutChannels(draft, tensor, kept); });
                });
  }

  /// Trims something of one operator, whose size `measure` gives and which `cut` edits.
  bool trimOperator(size_t node, const std::function<int64_t(ops::Operator &)> &measure,
                    const std::function<bool(Draft &, ops::Operator &, Window)> &cut) {
    auto size = [&] {
      ops::Operator op = operatorAt(node);
      return measure(op);
    };
    return trim(size, [&](Window kept) {
      return edit([&](Draft &draft) { return cut(draft, draft.listing.nodes[node].op, kept); });
    });
  }

  bool cutConstantsOf(size_t node) {
    ops::Operator op = operatorAt(node);
    bool progress = tableOf(op) && cutTable(node);
    for (Axis axis : {Rows, Columns})
      if (convolutionOf(op))
        progress |= cutTaps(node, axis);
      else if (std::holds_alternative<ops::Constant>(op))
        progress |= cutConstant(node, axis);
    for (size_t extent = 0; extent < extentsOf(op).size(); ++extent)
      progress |= cutExtent(node, extent);
    return progress;
  }

  bool cutTaps(size_t node, Axis axis) {
    auto measure = [&](ops::Operator &op) { return convolutionOf(op)->kernel[axis]; };
    return trimOperator(node, measure, [&](Draft &draft, ops::Operator &op, Window kept) {
      ops::Convolution &conv = *convolutionOf(op);
      conv.weights = draft.hold(sliceOf(conv.weights, kept.maskOf(conv.kernel[axis]),
                                        axis == Rows ? conv.kernel[Columns] : 1));
      // The pads shrink by as much, so that the result keeps its sides where it can.
      int64_t lost = (conv.kernel[axis] - kept.count) * conv.dilation[axis];
      for (int64_t *pad : {&conv.pad[axis + 2], &conv.pad[axis]})
        lost -= std::min(std::exchange(*pad, std::max<int64_t>(0, *pad - lost)), lost);
      conv.kernel[axis] = kept.count;
      return true;
    });
  }

  bool cutTable(size_t node) {
    auto measure = [](ops::Operator &op) { return tableOf(op)->size(); };
    return trimOperator(node, measure, [](Draft &draft, ops::Operator &op, Window kept) {
      ops::Constants &list = *tableOf(op);
      list = draft.hold(sliceOf(list, kept.maskOf(list.size())));
      auto *table = std::get_if<ops::Table>(&op);
      return !table ||
             !__builtin_add_overflow(table->origin, kept.first << table->frac, &table->origin);
    });
  }

  bool cutConstant(size_t node, Axis axis) {
    auto measure = [&](ops::Operator &op) { return std::get<ops::Constant>(op).shape[1 + axis]; };
    return trimOperator(node, measure, [&](Draft &draft, ops::Operator &op, Window kept) {
      auto &constant = std::get<ops::Constant>(op);
      constant.data = draft.hold(sliceOf(constant.data, kept.maskOf(constant.shape[1 + axis]),
                                         axis == Rows ? constant.shape[2] : 1));
      constant.shape[1 + axis] = kept.count;
      return true;
    });
  }

  bool cutExtent(size_t node, size_t extent) {
    ops::Operator op = operatorAt(node);
    auto value = [&] {
      op = operatorAt(node);
      return *extentsOf(op)[extent].first;
    };
    return lower(extentsOf(op)[extent].second, value, [&](int64_t less) {
      return edit([&](Draft &draft) {
        *extentsOf(draft.listing.nodes[node].op)[extent].first = less;
        return true;
      });
    });
  }

  /// Finds a short run of a list that matters. `take` tries the list with `blank` outside it.
  static void clear(std::vector<int64_t> list, int64_t blank,
                    const std::function<bool(std::vector<int64_t>)> &take) {
    Window live{0, std::ssize(list)};
    trim([&] { return live.count; },
         [&](Window kept) {
           kept.first += live.first;
           std::vector<int64_t> cleared(list.size(), blank);
           std::copy_n(list.begin() + kept.first, kept.count, cleared.begin() + kept.first);
           bool taken = take(std::move(cleared));
           live = taken ? kept : live;
           return taken;
         });
  }

  void clearInput(size_t decode, size_t input) {
    // Clearing may bring the mismatch forward, which drops the decodes after it.
    if (decode >= specimen.decodes.size())
      return;
    Interval range = specimen.model->interface.inputs[input].bound;
    clear(specimen.decodes[decode].inputs[input].data, std::clamp<int64_t>(0, range.lo, range.hi),
          [&](std::vector<int64_t> data) {
            std::vector<Decode> decodes = specimen.decodes;
            if (decode >= decodes.size())
              return false;
            decodes[decode].inputs[input].data = std::move(data);
            return judge.adopt(specimen, std::move(decodes));
          });
  }

  /// Each try compiles, so this is only for lists that would otherwise fill the vector.
  void clearWeights(size_t node) {
    constexpr int64_t kFewWeights = 1024;
    ops::Operator op = operatorAt(node);
    const ops::Convolution *conv = convolutionOf(op);
    if (!conv || conv->weights.size() <= kFewWeights)
      return;
    clear(sliceOf(conv->weights, {true}), 0, [&](std::vector<int64_t> weights) {
      return edit([&](Draft &draft) {
        convolutionOf(draft.listing.nodes[node].op)->weights = draft.hold(std::move(weights));
        return true;
      });
    });
  }

  Judge &judge;
  Specimen &specimen;
};

} // namespace

void shrinkSides(Judge &judge, Specimen &specimen, int64_t enoughElements) {
  Shrinker(judge, specimen).cutSides(enoughElements);
}

void shrink(Judge &judge, Specimen &specimen) { Shrinker(judge, specimen).run(); }

} // namespace waiops::compare
