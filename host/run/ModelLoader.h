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

  /// If there is a model, `preview` has been called exactly once.
  Result<std::unique_ptr<Model>> loadFile(const std::string &path, Preview preview) const;
  /// On a device that nobody named, its stand-in takes the decodes that it cannot hold.
  Result<std::unique_ptr<Model>> loadBundle(const OpenBundle &bundle) const;

  /// Whether the interpreter may run what failed so on the device.
  bool mayStandIn(const Failure &failure) const;

private:
  Result<std::unique_ptr<Model>> loadFile(const std::string &path) const;
  Result<std::unique_ptr<Model>> loadGraph(std::string_view graph) const;
  Result<std::unique_ptr<Model>> compileAndLoad(std::string_view graph, const Target &target) const;
  /// Native code that the bundle lacks is compiled from its graph, where there is a compiler.
  Result<std::unique_ptr<Model>> loadOrCompile(const OpenBundle &bundle) const;
  /// `model`; or, if the device could not run it, what `load` gives on the device's stand-in.
  Result<std::unique_ptr<Model>>
  orStandIn(Result<std::unique_ptr<Model>> model,
            const std::function<Result<std::unique_ptr<Model>>(const ModelLoader &)> &load) const;
};

} // namespace waiops::host
