#include "conformance/compare/Subgraph.h"

#include "dialect/check/Bounds.h"
#include "dialect/check/Walk.h"
#include "dialect/graph/Writer.h"

namespace waiops::compare {
namespace {

class Cutter {
public:
  Cutter(const Specimen &whole, const Selection &selection)
      : whole(whole), listing(whole.listing()), selection(selection) {}

  Result<Draft> run() && {
    findNeeded();
    draft.listing.maxElements = listing.maxElements;
    for (int64_t number : nodes) {
      // The operands' numbers are the whole graph's, so the part goes by their names.
      Node &node = draft.listing.nodes.emplace_back(listing.nodes[number]);
      for (int operand : node.operands)
        node.in.push_back(listing.tensors[operand].name);
    }
    for (int output : selection.outputs)
      draft.listing.outputs.push_back(listing.tensors[output].name);
    WAIOPS_TRY(declareInputs());
    keepScalars();
    if (selection.lastDecodeAlone)
      draft.decodes.erase(draft.decodes.begin(), draft.decodes.end() - 1);
    return std::move(draft);
  }

private:
  bool isDropped(int tensor) const {
    int64_t node = producerOf(listing, tensor);
    return node >= 0 && selection.dropped.contains(listing.nodes[node].firstResult);
  }

  void findNeeded() {
    std::vector<int> waiting(selection.outputs.begin(), selection.outputs.end());
    while (!waiting.empty()) {
      int tensor = waiting.back();
      waiting.pop_back();
      if (int64_t node = producerOf(listing, tensor); node >= 0 && !isDropped(tensor)) {
        if (nodes.insert(node).second)
          waiting.insert(waiting.end(), listing.nodes[node].operands.begin(),
                         listing.nodes[node].operands.end());
      } else if (inputs.insert(tensor).second && node < 0 && listing.inputs[tensor].state) {
        const StateDeclaration &state = *listing.inputs[tensor].state;
        int next = tensorNamed(listing, state.next);
        if (selection.lastDecodeAlone || isDropped(next))
          continue;
        states.insert(tensor);
        waiting.insert(waiting.end(), {next, tensorNamed(listing, state.like)});
      }
    }
    if (inputs.empty())
      inputs.insert(0); // A graph must have one.
  }

  Status declareInputs() {
    WAIOPS_ASSIGN(std::vector<Shape> planned, plannedShapes(listing));
    Listing probe = listing;
    probe.outputs.clear();
    for (int number : inputs) {
      const ListedTensor &tensor = listing.tensors[number];
      InputDeclaration input{tensor.name, tensor.channels, hullOf(tensor.bounds)};
      if (!planned.empty())
        std::tie(input.maxHeight, input.maxWidth) =
            std::pair(planned[number].height, planned[number].width);
      if (states.contains(number))
        input.state = listing.inputs[number].state;
      else
        probe.outputs.push_back(tensor.name);
      draft.listing.inputs.push_back(std::move(input));
    }

    WAIOPS_ASSIGN(Graph graph, Graph::load(writePacked(probe).bytes));
    draft.decodes = whole.decodes;
    WAIOPS_TRY(interpret(graph, draft.decodes));
    for (Decode &decode : draft.decodes)
      decode.inputs = std::exchange(*decode.expected, {});
    return ok();
  }

  void keepScalars() {
    std::set<int> used;
    for (Node &node : draft.listing.nodes)
      for (const ops::Field &field : ops::fieldsOf(node.op)) {
        std::optional<ops::ScalarUse> use;
        if (auto *const *either = std::get_if<ops::IntegerOrScalar *>(&field.slot))
          use = (*either)->scalar;
        else if (auto *const *named = std::get_if<std::optional<ops::ScalarUse> *>(&field.slot))
          use = **named;
        if (use)
          used.insert(use->index);
      }
    for (int index : used)
      draft.listing.scalars.push_back(listing.scalars[index]);
    for (Decode &decode : draft.decodes) {
      std::vector<int64_t> all = std::exchange(decode.scalars, {});
      for (int index : used)
        decode.scalars.push_back(all[index]);
    }
  }

  const Specimen &whole;
  const Listing &listing;
  const Selection &selection;
  std::set<int64_t> nodes;
  std::set<int> inputs, states; ///< The second are among the first.
  Draft draft;
};

} // namespace

Result<Draft> subgraphOf(const Specimen &whole, const Selection &selection) {
  return Cutter(whole, selection).run();
}

int tensorNamed(const Listing &listing, const std::string &name) {
  return int(std::ranges::find(listing.tensors, name, &ListedTensor::name) -
             listing.tensors.begin());
}

int64_t producerOf(const Listing &listing, int tensor) {
  return std::ranges::upper_bound(listing.nodes, tensor, {}, &Node::firstResult) -
         listing.nodes.begin() - 1;
}

} // namespace waiops::compare
