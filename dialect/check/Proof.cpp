#include "dialect/check/Proof.h"

#include "dialect/check/Certify.h"
#include "dialect/check/Refusal.h"
#include "dialect/check/Schedule.h"

#include <map>

namespace waiops {
namespace {

/// For each node, the result of an earlier one whose bounds must be its own too. Only operators
/// that merge channels are looked for, as no cap limits how many channels they read in all.
std::vector<std::optional<int>> findTwins(const Listing &listing) {
  std::map<std::tuple<size_t, int, int64_t>, int> firstResults;
  std::vector<std::optional<int>> twins;
  for (const Node &node : listing.nodes) {
    std::optional<int64_t> field;
    if (const auto *shuffle = std::get_if<ops::PixelShuffle>(&node.op))
      field = shuffle->factor;
    else if (const auto *reduce = std::get_if<ops::Reduce>(&node.op);
             reduce && reduce->over == ops::Reduce::Over::Channels)
      field = int64_t(reduce->kind);
    twins.emplace_back();
    if (!field)
      continue;
    auto [first, isNew] =
        firstResults.try_emplace({node.op.index(), node.operands[0], *field}, node.firstResult);
    if (!isNew)
      twins.back() = first->second;
  }
  return twins;
}

/// The inputs and the operators.
class Prover {
public:
  Prover(Listing &listing, Profile asked, int64_t mostKept)
      : listing(listing), asked(asked), mostKept(mostKept), twins(findTwins(listing)),
        usesLeft(listing.tensors.size()) {}

  /// Once `mostKept` intervals have been formed, a tensor that has no more use is left with only
  /// their hull.
  Result<Profile> run() {
    for (size_t index = 0; index < listing.inputs.size(); ++index)
      WAIOPS_TRY(boundInput(index));
    for (size_t index = 0; index < listing.nodes.size(); ++index)
      forEachUse(index, [&](int tensor) { ++usesLeft[tensor]; });

    // The verdict is that of the first node in the listing's order, which needs no later one.
    size_t firstRefused = SIZE_MAX;
    Status verdict = ok();
    for (size_t index : scheduleProof(listing, mostKept)) {
      if (index < firstRefused)
        if (Status status = boundNode(index); !status) {
          firstRefused = index;
          verdict =
              inContext(describeOperator(index, nameOf(listing.nodes[index].op)), status.failure());
        }
      forEachUse(index, [&](int tensor) { release(tensor); });
    }
    if (!verdict)
      return verdict.failure();
    return narrowest;
  }

  bool keptAll() const { return formed <= mostKept; }

private:
  void forEachUse(size_t index, auto visit) const {
    const Node &node = listing.nodes[index];
    std::ranges::for_each(node.operands, visit);
    if (twins[index])
      visit(*twins[index]);
    for (int result = 0; result < std::ssize(node.out); ++result)
      visit(node.firstResult + result);
  }

  void release(int tensor) {
    std::vector<Interval> &bounds = listing.tensors[tensor].bounds;
    if (--usesLeft[tensor] == 0 && !keptAll() && bounds.size() > 1)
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

  Status boundNode(size_t index) {
    const Node &node = listing.nodes[index];
    if (twins[index]) {
      setBounds(node, listing.tensors[*twins[index]].bounds);
      return ok();
    }
    WAIOPS_ASSIGN(DerivedBounds derived, deriveBounds(listing, node));
    setBounds(node, compact(derived.result));
    Status narrow = checkFits32(derived);
    return narrow ? narrow : needs64(narrow.failure());
  }

  void setBounds(const Node &node, BoundsView bounds) {
    for (size_t result = 0; result < node.out.size(); ++result)
      listing.tensors[node.firstResult + result].bounds.assign(bounds.begin(), bounds.end());
    formed += std::ssize(node.out) * std::ssize(bounds);
  }

  Status needs64(const Failure &why) {
    narrowest = Profile::Acc64;
    return asked == Profile::Acc64 ? ok() : why;
  }

  Listing &listing;
  Profile asked, narrowest = Profile::Acc32;
  int64_t mostKept, formed = 0;
  std::vector<std::optional<int>> twins;
  std::vector<size_t> usesLeft; ///< Of each tensor. Its definition counts as one.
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

// A short file can have 256 MiB of intervals. They are kept only for a graph that is accepted.
constexpr int64_t kMostKeptOnTrial = 1 << 20;

} // namespace

Result<Profile> prove(Listing &listing, Profile asked) {
  Prover trial(listing, asked, kMostKeptOnTrial);
  WAIOPS_ASSIGN(Profile narrowest, trial.run());
  WAIOPS_TRY(proveStates(listing));
  if (trial.keptAll())
    return narrowest;
  return Prover(listing, asked, ops::kMaxTotalChannels).run();
}

Status judgeBounds(Listing &listing, Profile asked) {
  WAIOPS_TRY(Prover(listing, asked, kMostKeptOnTrial).run());
  return proveStates(listing);
}

} // namespace waiops
