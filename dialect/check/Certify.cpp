#include "dialect/check/Certify.h"

#include "dialect/check/FieldRanges.h"
#include "dialect/check/GraphRules.h"
#include "dialect/check/Refusal.h"
#include "dialect/check/Walk.h"

namespace waiops {
namespace {

Status refuseUnsizedReductions(const Listing &listing) {
  for (size_t index = 0; index < listing.nodes.size(); ++index)
    if (const ops::Operator &op = listing.nodes[index].op; ops::statisticsOf(op) > 0)
      return loadRefusal(Code::ModelMismatch, 7, describeOperator(index, nameOf(op)),
                         ": a reduction over positions needs max_h and max_w on the inputs");
  return ok();
}

/// Step 7.
Status plan(Listing &listing) {
  if (!listing.inputs[0].maxHeight)
    return refuseUnsizedReductions(listing);

  Result<std::vector<Shape>> shapes = plannedShapes(listing);
  if (!shapes) {
    const Failure &failure = shapes.failure();
    return loadRefusal(failure.code == Code::GeometryMismatch ? Code::ModelMismatch : failure.code,
                       7, "with the declared sides, at ", failure.site, ", ", failure.message);
  }
  for (Node &node : listing.nodes)
    if (ops::statisticsOf(node.op) > 0) {
      const Shape &operand = (*shapes)[node.operands[0]];
      ops::setPositions(node.op, operand.height * operand.width);
    }
  return ok();
}

/// Step 8, but for the states.
class Prover {
public:
  Prover(Listing &listing, Profile asked) : listing(listing), asked(asked) {}

  /// Once `mostKept` intervals have been formed, a tensor that no later operator reads is left
  /// with only their hull.
  Result<Profile> run(size_t mostKept) {
    std::vector<size_t> lastUses = findLastUses();
    for (size_t index = 0; index < listing.inputs.size(); ++index)
      WAIOPS_TRY(boundInput(index));
    size_t formed = 0;
    for (size_t index = 0; index < listing.nodes.size(); ++index) {
      const Node &node = listing.nodes[index];
      if (Status status = boundNode(node); !status)
        return inContext(describeOperator(index, nameOf(node.op)), status.failure());
      formed += node.out.size() * listing.tensors[node.firstResult].bounds.size();
      if (formed > mostKept)
        forEachTensor(node, [&](int tensor) {
          if (lastUses[tensor] == index)
            forget(listing.tensors[tensor].bounds);
        });
    }
    return narrowest;
  }

  bool forgot = false;

private:
  static void forEachTensor(const Node &node, auto visit) {
    std::ranges::for_each(node.operands, visit);
    for (int result = 0; result < std::ssize(node.out); ++result)
      visit(node.firstResult + result);
  }

  std::vector<size_t> findLastUses() const {
    std::vector<size_t> lastUses(listing.tensors.size());
    for (size_t index = 0; index < listing.nodes.size(); ++index)
      forEachTensor(listing.nodes[index], [&](int tensor) { lastUses[tensor] = index; });
    return lastUses;
  }

  void forget(std::vector<Interval> &bounds) {
    forgot = true;
    bounds = std::vector{hullOf(bounds)};
  }

  Status boundInput(size_t index) {
    Interval range = listing.inputs[index].range;
    listing.tensors[index].bounds = {range};
    if (range.fits32())
      return ok();
    return needs64(loadRefusal(Code::Overflow, 8, "input ", index, " has the range ",
                               describe(range), ", which does not fit 32 bits"));
  }

  Status boundNode(const Node &node) {
    WAIOPS_ASSIGN(DerivedBounds derived, deriveBounds(listing, node));
    BoundsView bounds = compact(derived.result);
    for (size_t result = 0; result < node.out.size(); ++result)
      listing.tensors[node.firstResult + result].bounds.assign(bounds.begin(), bounds.end());
    Status narrow = checkFits32(derived);
    return narrow ? narrow : needs64(narrow.failure());
  }

  Status needs64(const Failure &why) {
    narrowest = Profile::Acc64;
    return asked == Profile::Acc64 ? ok() : why;
  }

  Listing &listing;
  Profile asked, narrowest = Profile::Acc32;
};

Status proveStates(const Listing &listing) {
  auto next = listing.nextTensors.begin();
  for (const InputDeclaration &input : listing.inputs) {
    if (!input.state)
      continue;
    auto unproven = [&](const auto &...found) {
      return loadRefusal(Code::Unproven, 8, "state ", quoteText(input.name), ": ", found...,
                         ", and must lie in ", describe(input.range));
    };
    if (!input.range.contains(input.state->init))
      return unproven("init is ", input.state->init);
    if (Interval bound = hullOf(listing.tensors[*next++].bounds); !input.range.contains(bound))
      return unproven("next has the bound ", describe(bound));
  }
  return ok();
}

} // namespace

Result<DerivedBounds> deriveBounds(const Listing &listing, const Node &node) {
  std::vector<BoundsView> operands;
  for (int operand : node.operands)
    operands.emplace_back(listing.tensors[operand].bounds);
  return deriveBounds(node.op, operands, listing.tensors[node.firstResult].channels);
}

Result<Profile> certify(Listing &listing, Profile profile) {
  WAIOPS_TRY(checkFieldRanges(listing));
  WAIOPS_TRY(checkCounts(listing));
  WAIOPS_TRY(connectGraph(listing));
  WAIOPS_TRY(plan(listing));
  // A short file can have 256 MiB of intervals. They are kept only for a graph that is accepted.
  constexpr size_t kMostKeptOnTrial = 1 << 21;
  Prover trial(listing, profile);
  WAIOPS_ASSIGN(Profile narrowest, trial.run(kMostKeptOnTrial));
  WAIOPS_TRY(proveStates(listing));
  return trial.forgot ? Prover(listing, profile).run(SIZE_MAX) : narrowest;
}

} // namespace waiops
