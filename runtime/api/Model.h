// A bundle on a device: the choice of its variant. Internal.
#pragma once

#include "runtime/core/Backend.h"

namespace waiops {

struct ModelOptions {
  std::optional<std::string> variant;
  bool knownAnswer = true;
};

struct Model {
  std::shared_ptr<Backend> backend;
  std::shared_ptr<const fb::BundleT> bundle;
  const fb::VariantT *variant = nullptr;
  std::unique_ptr<Program> program;
  std::string passedOver; ///< A line "NAME: why" for each better variant.
};

Result<std::shared_ptr<Model>> loadModel(const std::shared_ptr<Backend> &backend,
                                         const std::shared_ptr<const fb::BundleT> &bundle,
                                         const ModelOptions &options);

} // namespace waiops
