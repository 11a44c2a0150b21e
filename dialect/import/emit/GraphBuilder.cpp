#include "dialect/import/emit/GraphBuilder.h"

#include "dialect/check/Certify.h"
#include "dialect/check/GraphRules.h"
#include "dialect/graph/Writer.h"

#include <cmath>
#include <deque>
#include <set>

namespace waiops::importer {

struct GraphBuilder::State {
  Listing listing;
  std::deque<std::string> lists;
  std::set<std::string> names;
  std::set<int> outputs;
  std::optional<Failure> failure;

  std::string freshName(std::string_view stem) {
    std::string name = joinText(stem, listing.nodes.size());
    while (!names.insert(name).second)
      name += '_';
    return name;
  }

  ops::Constants keep(const Integers &values) {
    ops::Constants wide{std::span(values)};
    int width = wide.narrowestBytes();
    std::string &bytes = lists.emplace_back(values.size() * width, '\0');
    wide.copyTo(bytes.data(), width);
    return {bytes.data(), std::ssize(values), width, {}};
  }

  void set(const ops::Field &field, const FieldValue &given) {
    Integers values = given.values;
    for (int64_t value : values)
      if (!field.range.contains(value) && !failure)
        failure = Failure{Code::Unsupported,
                          joinText(field.name, " would be ", value, ", and must be from ",
                                   field.range.lo, " to ", field.range.hi)};
    bool perChannel = !field.stored && field.name != "indices";
    std::visit(ops::Overloaded{
                   [&](int64_t *slot) { *slot = values[0]; },
                   [&](std::optional<int64_t> *slot) { *slot = values[0]; },
                   [&](bool *slot) { *slot = values[0] != 0; },
                   [&](ops::Word slot) {
                     *slot.choice =
                         std::ranges::find(slot.choices, given.word) - slot.choices.begin();
                   },
                   [&](std::span<int64_t> slot) { std::ranges::copy(values, slot.begin()); },
                   [&](ops::Constants *slot) {
                     if (perChannel && std::ranges::count(values, values[0]) == std::ssize(values))
                       values.resize(1);
                     *slot = keep(values);
                   },
                   [&](ops::IntegerOrScalar *slot) { slot->value = values[0]; },
                   [](std::optional<ops::ScalarUse> *) {}},
               field.slot);
  }

  Status connect(Node &node, ListedTensor &result) {
    Integers channels;
    std::vector<BoundsView> bounds;
    for (int operand : node.operands) {
      channels.push_back(listing.tensors[operand].channels);
      bounds.emplace_back(listing.tensors[operand].bounds);
    }
    ops::Wiring wiring;
    wiring.channels = channels;
    wiring.oneTensor = channels.size() >= 2 && node.operands[0] == node.operands[1];
    WAIOPS_ASSIGN(result.channels, connectOperator(node.op, wiring, 1));
    if (failure)
      return ok();
    // No result's bound that is asked for here depends on the count; loading proves the sums.
    if (ops::statisticsOf(node.op) > 0)
      ops::setPositions(node.op, 1);
    WAIOPS_ASSIGN(DerivedBounds derived, deriveBounds(node.op, bounds, result.channels));
    result.bounds = std::move(derived.result);
    return ok();
  }
};

GraphBuilder::GraphBuilder() : state(std::make_unique<State>()) {
  state->listing.maxElements = ops::kMaxElementsRange.hi;
}
GraphBuilder::GraphBuilder(GraphBuilder &&) noexcept = default;
GraphBuilder &GraphBuilder::operator=(GraphBuilder &&) noexcept = default;
GraphBuilder::~GraphBuilder() = default;

void GraphBuilder::reserveName(const std::string &name) { state->names.insert(name); }

int GraphBuilder::addInput(const InputDeclaration &input) {
  reserveName(input.name);
  state->listing.inputs.push_back(input);
  state->listing.tensors.push_back({input.name, input.channels, {input.range}});
  return int(state->listing.tensors.size()) - 1;
}

int GraphBuilder::add(std::string_view op, const std::vector<int> &operands,
                      const std::vector<FieldValue> &fields) {
  Listing &listing = state->listing;
  Node node{*ops::operatorNamed(op), {}, {}, operands, int(listing.tensors.size())};
  for (const ops::Field &field : ops::fieldsOf(node.op))
    for (const FieldValue &given : fields)
      if (given.name == field.name)
        state->set(field, given);
  ListedTensor result{state->freshName(op), operands.empty() ? 1 : channels(operands[0]), {{}}};
  if (Status status = state->connect(node, result); !status && !state->failure)
    state->failure = Failure{status.failure().code, joinText(op, ": ", status.failure().message)};
  listing.tensors.push_back(std::move(result));
  return listing.nodes.emplace_back(std::move(node)).firstResult;
}

int GraphBuilder::clamp(int tensor, Interval range) {
  Interval now = bound(tensor);
  std::vector<FieldValue> ends;
  if (now.lo < range.lo)
    ends.emplace_back("lo", range.lo);
  if (now.hi > range.hi)
    ends.emplace_back("hi", range.hi);
  return ends.empty() ? tensor : add("clamp", {tensor}, ends);
}

int GraphBuilder::splat(const Integers &values, int like) {
  int constant =
      add("constant", {}, {{"shape", Integers{std::ssize(values), 1, 1}}, {"data", values}});
  return add("expand", {constant, like});
}

int GraphBuilder::trim(int tensor, const Integers &margins) {
  // `crop` needs the lengths, whereas a transposed convolution's pads come off any sides.
  int64_t count = channels(tensor);
  return add("conv_transpose", {tensor},
             {{"channels", count},
              {"groups", count},
              {"kernel", Integers{1, 1}},
              {"pad", margins},
              {"weights", Integers(count, 1)}});
}

int GraphBuilder::pick(int tensor, Shape shape, int axis, const Integers &indices) {
  // A warp by whole pixels, on a plane that is large enough for both the operand and the result.
  Integers sides{shape.height, shape.width}, pad(4), flowShape{2, 1, 1};
  int64_t count = std::ssize(indices), side = std::max(count, sides[axis]);
  pad[axis + 2] = side - sides[axis];
  flowShape[axis + 1] = side;
  sides[axis] = count;
  Integers flow(2 * side);
  for (int64_t at = 0; at < count; ++at)
    flow[(1 - axis) * side + at] = indices[at] - at;
  if (pad[axis + 2] > 0)
    tensor = add("pad", {tensor}, {{"pad", pad}, {"mode", "edge"}});
  int line = add("constant", {}, {{"shape", flowShape}, {"data", flow}});
  int plane = add("expand", {line, add("take", {tensor}, {{"indices", Integers{0, 0}}})});
  return add("crop", {add("warp", {tensor, plane})}, {{"h", sides[0]}, {"w", sides[1]}});
}

void GraphBuilder::addOutput(int tensor, const std::string &name) {
  Listing &listing = state->listing;
  bool named = tensor < std::ssize(listing.inputs) || !state->outputs.insert(tensor).second;
  if (named && nameOf(tensor) != name)
    tensor = add("rescale", {tensor});
  listing.tensors[tensor].name = name;
  listing.outputTensors.push_back(tensor);
}

int64_t GraphBuilder::channels(int tensor) const { return state->listing.tensors[tensor].channels; }

Interval GraphBuilder::bound(int tensor, int64_t channel) const {
  return boundAt(state->listing.tensors[tensor].bounds, channel);
}

Interval GraphBuilder::bound(int tensor) const {
  return hullOf(state->listing.tensors[tensor].bounds);
}

double GraphBuilder::peak(int tensor) const {
  Interval all = bound(tensor);
  return std::max(std::abs(double(all.lo)), std::abs(double(all.hi)));
}

int GraphBuilder::operandOf(int tensor) const {
  return state->listing.nodes[tensor - state->listing.inputs.size()].operands[0];
}

const std::string &GraphBuilder::nameOf(int tensor) const {
  return state->listing.tensors[tensor].name;
}

Status GraphBuilder::status() const { return state->failure ? Status(*state->failure) : ok(); }

std::vector<bool> GraphBuilder::liveTensors() const {
  const Listing &listing = state->listing;
  std::vector<bool> live(listing.tensors.size());
  for (int output : listing.outputTensors)
    live[output] = true;
  for (auto node = listing.nodes.rbegin(); node != listing.nodes.rend(); ++node)
    if (live[node->firstResult])
      for (int operand : node->operands)
        live[operand] = true;
  return live;
}

std::string GraphBuilder::pack(const std::string &meta, const std::vector<int> &watched) const {
  const Listing &all = state->listing;
  Listing kept{all.maxElements, all.inputs};
  kept.meta = meta;
  std::vector<bool> live = liveTensors();
  for (const Node &node : all.nodes)
    if (live[node.firstResult]) {
      Node &copy = kept.nodes.emplace_back(node);
      for (int operand : node.operands)
        copy.in.push_back(nameOf(operand));
      copy.out = {nameOf(node.firstResult)};
    }
  for (const std::vector<int> *outputs : {&all.outputTensors, &watched})
    for (int output : *outputs)
      kept.outputs.push_back(nameOf(output));
  return writePacked(kept).bytes;
}

} // namespace waiops::importer
