#include "dialect/check/Certify.h"

#include "dialect/check/FieldRanges.h"
#include "dialect/check/GraphRules.h"
#include "dialect/check/Proof.h"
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
Status planSides(Listing &listing) {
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

} // namespace

Result<DerivedBounds> deriveBounds(const Listing &listing, const Node &node) {
  std::vector<BoundsView> operands;
  for (int operand : node.operands)
    operands.emplace_back(listing.tensors[operand].bounds);
  return deriveBounds(node.op, operands, listing.tensors[node.firstResult].channels);
}

Result<Profile> certify(Listing &listing, Profile profile) {
  WAIOPS_TRY(planGraph(listing));
  return prove(listing, profile);
}

Status planGraph(Listing &listing) {
  WAIOPS_TRY(checkFieldRanges(listing));
  WAIOPS_TRY(checkCounts(listing));
  WAIOPS_TRY(connectGraph(listing));
  return planSides(listing);
}

} // namespace waiops
