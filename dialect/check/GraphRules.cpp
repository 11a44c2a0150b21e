#include "dialect/check/GraphRules.h"

#include "dialect/check/Refusal.h"

#include <map>

namespace waiops {
namespace {

template <class... Parts> Failure mismatch(const Parts &...parts) {
  return loadRefusal(Code::ModelMismatch, 6, parts...);
}

/// Numbers names in the order of their definitions.
class NameSpace {
public:
  explicit NameSpace(std::string_view kind) : kind(kind) {}

  Status define(std::string_view name) {
    if (!numbers.emplace(name, int(numbers.size())).second)
      return mismatch(kind, " ", quoteText(name), " is defined twice, and may be defined once");
    return ok();
  }

  Result<int> find(std::string_view name) const {
    auto found = numbers.find(name);
    if (found == numbers.end())
      return mismatch(kind, " ", quoteText(name), " is not defined before it is used");
    return found->second;
  }

private:
  std::string_view kind;
  std::map<std::string_view, int> numbers;
};

class Connector {
public:
  Status declare(const Listing &listing);
  Status connect(Listing &listing);

private:
  Status declareInput(const Listing &listing, const InputDeclaration &input);
  Status connectNode(Listing &listing, Node &node);
  Status resolveScalars(const Listing &listing, ops::Operator &op) const;
  Status connectStates(Listing &listing) const;
  Status checkCaps(const Listing &listing) const;

  NameSpace tensors{"tensor"}, scalars{"scalar"};
  std::vector<int> likeInputs;
  int64_t channelPairs = 0;
};

Status Connector::declareInput(const Listing &listing, const InputDeclaration &input) {
  bool sized = listing.inputs[0].maxHeight.has_value();
  if (input.maxHeight.has_value() != sized || input.maxWidth.has_value() != sized)
    return mismatch("every input must have both max_h and max_w, or none may have either");
  if (input.state) {
    Result<int> like = tensors.find(input.state->like);
    if (!like || listing.inputs[*like].state)
      return mismatch("like is ", quoteText(input.state->like),
                      ", and must be an earlier input that is not a state input");
    likeInputs.push_back(*like);
  }
  return tensors.define(input.name);
}

Status Connector::declare(const Listing &listing) {
  for (size_t index = 0; index < listing.inputs.size(); ++index)
    if (Status status = declareInput(listing, listing.inputs[index]); !status)
      return inContext(joinText("input ", index), status.failure());
  for (const ScalarDeclaration &scalar : listing.scalars)
    WAIOPS_TRY(scalars.define(scalar.name));
  return ok();
}

Status Connector::resolveScalars(const Listing &listing, ops::Operator &op) const {
  for (const ops::Field &field : ops::fieldsOf(op)) {
    std::optional<ops::ScalarUse> *use = nullptr;
    if (auto *either = std::get_if<ops::IntegerOrScalar *>(&field.slot))
      use = &(*either)->scalar;
    else if (auto *scalar = std::get_if<std::optional<ops::ScalarUse> *>(&field.slot))
      use = *scalar;
    if (use && *use) {
      WAIOPS_ASSIGN((*use)->index, scalars.find((*use)->name));
      (*use)->range = listing.scalars[(*use)->index].range;
    }
  }
  return ok();
}

Status Connector::connectNode(Listing &listing, Node &node) {
  if (!node.in.empty()) // or else the operands are numbered already
    node.operands.clear();
  for (const std::string &name : node.in) {
    WAIOPS_ASSIGN(node.operands.emplace_back(), tensors.find(name));
  }
  std::vector<int64_t> operandChannels;
  for (int operand : node.operands)
    operandChannels.push_back(listing.tensors[operand].channels);
  WAIOPS_TRY(resolveScalars(listing, node.op));

  ops::Wiring wiring;
  wiring.channels = operandChannels;
  wiring.oneTensor = node.operands.size() >= 2 && node.operands[0] == node.operands[1];
  WAIOPS_ASSIGN(int64_t channels, connectOperator(node.op, wiring, node.out.size()));
  channelPairs += wiring.channelPairs;

  node.firstResult = int(listing.tensors.size());
  for (const std::string &name : node.out) {
    WAIOPS_TRY(tensors.define(name));
    listing.tensors.push_back({name, channels});
  }
  return ok();
}

Status Connector::connectStates(Listing &listing) const {
  listing.likeInputs = likeInputs;
  listing.nextTensors.clear();
  for (const InputDeclaration &input : listing.inputs) {
    if (!input.state)
      continue;
    WAIOPS_ASSIGN(int next, tensors.find(input.state->next));
    WAIOPS_TRY(checkNextChannels(input, listing.tensors[next].channels));
    listing.nextTensors.push_back(next);
  }
  return ok();
}

Status Connector::checkCaps(const Listing &listing) const {
  int64_t channels = 0;
  for (const ListedTensor &tensor : listing.tensors)
    channels += tensor.channels;
  if (channels > ops::kMaxTotalChannels)
    return loadRefusal(Code::TooLarge, 6, "the tensors have ", channels,
                       " channels in all, and the most allowed is ", ops::kMaxTotalChannels);
  if (channelPairs > ops::kMaxTotalChannelPairs)
    return loadRefusal(Code::TooLarge, 6, "fully_connected and apply join ", channelPairs,
                       " pairs of channels in all, and the most allowed is ",
                       ops::kMaxTotalChannelPairs);
  return ok();
}

Status Connector::connect(Listing &listing) {
  WAIOPS_TRY(declare(listing));
  listing.tensors.clear();
  for (const InputDeclaration &input : listing.inputs)
    listing.tensors.push_back({input.name, input.channels});

  for (size_t index = 0; index < listing.nodes.size(); ++index)
    if (Status status = connectNode(listing, listing.nodes[index]); !status)
      return inContext(describeOperator(index, nameOf(listing.nodes[index].op)), status.failure());

  listing.outputTensors.clear();
  for (const std::string &name : listing.outputs) {
    Result<int> output = tensors.find(name);
    if (!output)
      return inContext("outputs", output.failure());
    listing.outputTensors.push_back(*output);
  }
  WAIOPS_TRY(connectStates(listing));
  return checkCaps(listing);
}

} // namespace

Status checkCount(std::string_view parts, size_t count) {
  if (int64_t(count) > ops::kMaxParts)
    return loadRefusal(Code::TooLarge, 5, "the graph has ", count, " ", parts,
                       ", and the most allowed is ", ops::kMaxParts);
  return ok();
}

Status checkCounts(const Listing &listing) {
  WAIOPS_TRY(checkCount("inputs", listing.inputs.size()));
  WAIOPS_TRY(checkCount("scalars", listing.scalars.size()));
  WAIOPS_TRY(checkCount("operators", listing.nodes.size()));
  return checkCount("outputs", listing.outputs.size());
}

Status connectGraph(Listing &listing) { return Connector().connect(listing); }

Status checkDeclarations(const Listing &listing) { return Connector().declare(listing); }

Status checkNextChannels(const InputDeclaration &state, int64_t channels) {
  if (channels != state.channels)
    return mismatch("the next of state ", quoteText(state.name), " has ", channels,
                    " channels, and must have ", state.channels);
  return ok();
}

Result<int64_t> connectOperator(ops::Operator &op, ops::Wiring &wiring, size_t results) {
  auto [least, most, wantedResults] = ops::arityOf(op);
  auto operands = int64_t(wiring.channels.size());
  if (operands < least || operands > most)
    return mismatch("it has ", operands, " operands, and takes ", least,
                    most == least           ? ""
                    : most == ops::kLargest ? " or more"
                                            : joinText(" to ", most));
  if (results != size_t(wantedResults))
    return mismatch("it has ", results, " results, and gives ", wantedResults);

  int64_t channels = ops::connect(op, wiring);
  wiring.require(channels <= ops::kMaxChannels, "the result has ", channels,
                 " channels, and the most allowed is ", ops::kMaxChannels);
  if (wiring.fault())
    return mismatch(*wiring.fault());
  return channels;
}

} // namespace waiops
