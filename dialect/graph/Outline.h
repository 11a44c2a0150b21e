// What a graph file takes and gives, for those who may not need to load it. Internal.
#pragma once

#include "dialect/graph/Reader.h"
#include "dialect/ops/Profile.h"
#include "runtime/core/Signature.h"

namespace waiops {

/// It has no IR, no shape table and no bounds, any of which can take many times the size of the
/// file.
class Outline {
public:
  /// Refuses what Graph::load does before step 8. `bytes` must outlive every call of `admits`.
  static Result<std::shared_ptr<Outline>> read(std::string_view bytes);

  /// As declaredSignature. An output may be any integer.
  std::shared_ptr<const fb::SignatureT> signature() const { return declared; }
  /// Steps 1 to 3 of a decode.
  Status admits(const DecodeArguments &arguments) const;
  /// The verdict of step 8 of loading.
  Status judge(Profile profile);

private:
  ListStorage lists;
  Listing listing;
  std::shared_ptr<const fb::SignatureT> declared;
};

} // namespace waiops
