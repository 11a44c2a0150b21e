// The walk of SPEC §6, recorded as a table that the runtime evaluates. Internal.
#pragma once

#include "dialect/check/Listing.h"
#include "runtime/core/Signature.h"

namespace waiops {

class Walk {
public:
  /// Of a listing that has been through step 6.
  explicit Walk(const Listing &listing);

  /// The outputs have their bounds if the listing had them.
  const fb::SignatureT &signature() const { return recorded; }
  fb::SignatureT takeSignature() && { return std::move(recorded); }

  /// Which of the shape table's expressions is a tensor's height.
  uint32_t heightOf(size_t tensor) const { return tensors[tensor].height; }

  /// Steps 1 to 3 of a decode. Gives the shape of every tensor of the listing.
  Result<std::vector<Shape>> shapes(const DecodeArguments &arguments) const;

private:
  struct RecordedShape {
    int64_t channels;
    uint32_t height, width; ///< Expressions.
  };

  void recordTable(const Listing &listing);
  void recordResultSides(const Listing &listing);

  fb::SignatureT recorded;
  std::vector<RecordedShape> tensors;
};

/// A signature with no shape table, and so with no sides for its outputs and next states.
fb::SignatureT declaredSignature(const Listing &listing);

/// A decode's; or none, in the load-time plan.
using WalkedScalars = std::optional<std::span<const int64_t>>;

/// Step 3 of a decode, without a table for the whole graph. Takes the shapes of the inputs, state
/// inputs too, and gives every tensor's.
Result<std::vector<Shape>> walkedShapes(const Listing &listing, std::vector<Shape> shapes,
                                        WalkedScalars scalars);

/// Every tensor's shape in the load-time plan (SPEC §5 step 7); none without declared sides. A
/// failure is worded as a decode's.
Result<std::vector<Shape>> plannedShapes(const Listing &listing);

} // namespace waiops
