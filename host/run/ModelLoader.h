// From a graph file or a bundle to a model on a device. Internal.
#pragma once

#include "host/run/BundleModel.h"
#include "host/run/Toolchain.h"

namespace waiops::host {

struct ModelLoader {
  const Device &device;
  const Toolchain *toolchain; ///< Null in a program that only runs bundles.
  GraphOptions options;
  std::string variant; ///< Empty for the best.

  Result<std::unique_ptr<Model>> loadFile(const std::string &path) const;
  /// On a device that nobody named, the interpreter takes the decodes that it cannot hold.
  Result<std::unique_ptr<Model>> loadBundle(const OpenBundle &bundle) const;

  /// Whether the interpreter may run what failed so on the device.
  bool mayStandIn(const Failure &failure) const;

private:
  Result<std::unique_ptr<Model>> loadGraph(std::string_view graph) const;
  Result<std::unique_ptr<Model>> compileAndLoad(std::string_view graph, const Target &target) const;
  Result<std::unique_ptr<Model>> orInterpret(Result<std::unique_ptr<Model>> model,
                                             std::string_view graph) const;
};

} // namespace waiops::host
