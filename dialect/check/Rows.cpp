#include "dialect/check/Rows.h"

#include "dialect/check/Bounds.h"

#include <map>

namespace waiops {
namespace {

using namespace ops;
using fb::RowRule;

/// How a result's rows depend on one operand's. Bundle.fbs defines the fields.
struct Reach {
  int64_t before = 0, after = 0;
  int64_t up = 1, down = 1, multiple = 1;
  int startScalar = -1;
  RowRule rule = RowRule::Follows;

  bool operator==(const Reach &) const = default;
};

constexpr Reach kSameRow, kRepeats{.rule = RowRule::Repeats}, kWhole{.rule = RowRule::Whole};

Reach reachOf(const Window &window) {
  int64_t top = window.pad[Rows];
  return {.before = top, .after = window.extent(Rows) - 1 - top, .down = window.stride[Rows]};
}

Reach coarsening(int64_t factor) { return {.after = factor - 1, .down = factor}; }

/// A new operator needs a rule here, unless it is element-wise or a reduction over planes.
struct Rules {
  int operand;
  BoundsView lastBounds; ///< Of the last operand.

  template <class Op>
    requires(Op::kAccess == Access::Pointwise || Op::kAccess == Access::Reduction)
  Reach operator()(const Op &) const {
    return Op::kAccess == Access::Reduction ? kWhole : kSameRow;
  }

  Reach operator()(const Conv &op) const { return reachOf(op); }
  Reach operator()(const MaxPool &op) const { return reachOf(op); }
  Reach operator()(const ConvTranspose &op) const {
    int64_t top = op.pad[Rows], stride = op.stride[Rows];
    return {.before = op.extent(Rows) - top - stride, .after = top, .up = stride};
  }
  Reach operator()(const FullyConnected &) const { return operand == 0 ? kSameRow : kRepeats; }
  Reach operator()(const Apply &) const { return operand == 0 ? kRepeats : kSameRow; }
  Reach operator()(const Reduce &op) const {
    return op.access() == Access::Reduction ? kWhole : kSameRow;
  }

  Reach operator()(const Concat &) const { return kSameRow; }
  Reach operator()(const Expand &) const { return operand == 0 ? kRepeats : kSameRow; }
  Reach operator()(const Pad &op) const {
    int64_t top = op.pad[Rows], bottom = op.pad[Rows + 2];
    if (op.mode == Pad::Mode::Reflect)
      return {.before = top + 2 * bottom, .after = top};
    return {.before = top, .after = -top};
  }
  Reach operator()(const PadSame &op) const {
    return {.before = op.kernel[Rows] / 2, .multiple = op.stride[Rows]};
  }
  Reach operator()(const PadRep &op) const { return {.multiple = op.multiple}; }
  Reach operator()(const Crop &op) const {
    if (op.y.scalar)
      return {.startScalar = op.y.scalar->index};
    return {.before = -op.y.value, .after = op.y.value};
  }
  Reach operator()(const CropTo &) const { return kSameRow; }
  Reach operator()(const PixelShuffle &op) const { return {.up = op.factor}; }
  Reach operator()(const PixelUnshuffle &op) const { return coarsening(op.factor); }
  Reach operator()(const SubposSplit &) const { return coarsening(kSubpositions.factor); }
  Reach operator()(const SubposMerge &) const { return {.up = kSubpositions.factor}; }
  Reach operator()(const Warp &op) const {
    if (operand == 1)
      return kSameRow;
    auto rows = [&](int64_t flow) { return std::clamp(flow >> op.frac, -kMaxSide, kMaxSide); };
    Interval dy = boundAt(lastBounds, 1);
    return {.before = -rows(dy.lo), .after = rows(dy.hi) + (op.frac > 0)};
  }
  Reach operator()(const Constant &) const { return kWhole; }
};

/// A band may shorten a scalar only if it gives crops' heights, and does nothing else.
std::vector<uint32_t> lengthScalarsOf(const Listing &listing) {
  std::vector<bool> givesHeight(listing.scalars.size()), doesMore(listing.scalars.size());
  auto mark = [](std::vector<bool> &marks, const std::optional<ScalarUse> &use) {
    if (use)
      marks[use->index] = true;
  };
  for (const Node &node : listing.nodes) {
    if (const auto *constant = std::get_if<Constant>(&node.op))
      mark(doesMore, constant->row);
    if (const auto *crop = std::get_if<Crop>(&node.op))
      for (const IntegerOrScalar *field : {&crop->y, &crop->x, &crop->h, &crop->w})
        mark(field == &crop->h ? givesHeight : doesMore, field->scalar);
  }
  std::vector<uint32_t> found;
  for (uint32_t index = 0; index < listing.scalars.size(); ++index)
    if (givesHeight[index] && !doesMore[index])
      found.push_back(index);
  return found;
}

class Recorder {
public:
  Recorder(const Listing &listing, const Walk &walk) : listing(listing), walk(walk) {
    for (size_t input = 0; input < listing.inputs.size(); ++input)
      planeOf.push_back(addPlane(walk.heightOf(input)));
    table.length_scalars = lengthScalarsOf(listing);
    table.heights.resize(table.heights.size() + table.length_scalars.size());
    for (size_t index = 0; index < listing.nodes.size(); ++index)
      planeOf.insert(planeOf.end(), listing.nodes[index].out.size(), record(index));
    for (const std::vector<int> *results : {&listing.outputTensors, &listing.nextTensors})
      for (int tensor : *results)
        table.results.push_back(planeOf[tensor]);
  }

  fb::RowTableT table;

private:
  using Read = std::pair<uint32_t, Reach>;

  uint32_t addPlane(uint32_t height) {
    table.heights.push_back(height);
    return table.heights.size() - 1;
  }

  void addLink(size_t site, const std::string &name, uint32_t result, const Read &read) {
    uint32_t nameIndex = std::ranges::find(table.names, name) - table.names.begin();
    if (nameIndex == table.names.size())
      table.names.push_back(name);
    const auto &[operand, reach] = read;
    table.links.emplace_back(reach.before, reach.after, result, operand, reach.up, reach.down,
                             reach.multiple, reach.startScalar, site, nameIndex, reach.rule);
  }

  /// Its link to itself stops a runtime that cannot shorten a fixed height.
  uint32_t fixedPlaneOf(size_t site, uint32_t height) {
    auto [entry, added] = fixedPlanes.try_emplace(height);
    if (added) {
      entry->second = addPlane(height);
      addLink(site, std::string(Crop::kName), entry->second, {entry->second, kWhole});
    }
    return entry->second;
  }

  /// What ties a crop's result to the number or the scalar that is its height.
  std::optional<uint32_t> lengthPlaneOf(size_t site, const Crop &crop, uint32_t height) {
    if (!crop.h.scalar)
      return fixedPlaneOf(site, height);
    const std::vector<uint32_t> &scalars = table.length_scalars;
    auto found = std::ranges::equal_range(scalars, uint32_t(crop.h.scalar->index));
    if (found.empty())
      return std::nullopt;
    uint32_t plane = listing.inputs.size() + (found.begin() - scalars.begin());
    table.heights[plane] = height;
    return plane;
  }

  /// Gives the plane of the node's results.
  uint32_t record(size_t index) {
    const Node &node = listing.nodes[index];
    uint32_t height = walk.heightOf(node.firstResult);
    std::string name(nameOf(node.op));
    std::vector<Read> reads;
    for (int operand = 0; operand < std::ssize(node.operands); ++operand) {
      Rules rules{operand, listing.tensors[node.operands.back()].bounds};
      Read read{planeOf[node.operands[operand]], std::visit(rules, node.op)};
      if (reads.empty() || reads.back() != read)
        reads.push_back(read);
    }
    if (const auto *crop = std::get_if<Crop>(&node.op)) {
      if (std::optional<uint32_t> length = lengthPlaneOf(index, *crop, height)) {
        reads.emplace_back(*length, kSameRow);
      } else {
        reads = {{reads[0].first, kWhole}};
        name += ", whose h is no scalar of its own";
      }
    }
    if (reads.size() == 1 && reads[0].second == kSameRow && table.heights[reads[0].first] == height)
      return reads[0].first;

    uint32_t result = addPlane(height);
    if (reads.empty())
      reads.emplace_back(result, kWhole);
    for (const Read &read : reads)
      addLink(index, name, result, read);
    return result;
  }

  const Listing &listing;
  const Walk &walk;
  std::vector<uint32_t> planeOf;            ///< For each tensor so far.
  std::map<uint32_t, uint32_t> fixedPlanes; ///< By their height's expression.
};

} // namespace

fb::RowTableT recordRows(const Listing &listing, const Walk &walk) {
  return std::move(Recorder(listing, walk).table);
}

} // namespace waiops
