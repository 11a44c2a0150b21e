#include "dialect/graph/Outline.h"

#include "dialect/check/Certify.h"
#include "dialect/check/Proof.h"
#include "dialect/check/Walk.h"

namespace waiops {

Result<std::shared_ptr<Outline>> Outline::read(std::string_view bytes) try {
  auto outline = std::make_shared<Outline>();
  WAIOPS_ASSIGN(outline->listing, readListing(bytes, outline->lists));
  WAIOPS_TRY(planGraph(outline->listing));
  outline->declared = std::make_shared<fb::SignatureT>(declaredSignature(outline->listing));
  return outline;
} catch (const std::bad_alloc &) {
  return noMemoryToLoad();
}

Status Outline::admits(const DecodeArguments &arguments) const {
  WAIOPS_ASSIGN(std::vector<Shape> inputs, checkArguments(*declared, arguments));
  WAIOPS_TRY(walkedShapes(listing, std::move(inputs), arguments.scalars));
  return ok();
}

Status Outline::judge(Profile profile) try {
  return judgeBounds(listing, profile);
} catch (const std::bad_alloc &) {
  return noMemoryToLoad();
}

} // namespace waiops
