// A folder of four networks and their tables. Internal to the example.
#pragma once

#include "examples/codec/coder/Network.h"
#include "examples/codec/coder/Stream.h"
#include "examples/codec/coder/Tables.h"

#include <functional>
#include <memory>

namespace waiops::codec {

enum class Stage { Analysis, HyperAnalysis, HyperSynthesis, Synthesis };

/// One position of the hyper-latents describes a square of latents of this side.
constexpr int64_t kHyperCell = 4;

/// How networks are stored, and how one gets onto a device.
struct Loader {
  bool bundles = true; ///< NAME.waib, or else NAME.wai.
  std::function<Result<std::unique_ptr<Network>>(std::span<const uint8_t> file)> load;
};

class Model {
public:
  /// Networks run on tiles of `tileSide` pixels, which never changes a result.
  static Result<Model> open(const std::string &folder, Loader loader, int64_t tileSide);

  /// Covers what a decoder uses, so an encoder's networks can improve without orphaning streams.
  const ModelHash &hash() const { return decoderHash; }
  const Tables &tables() const { return probabilities; }

  /// A network is loaded at its first use. A decoder needs no files for the two that analyse.
  Result<std::vector<Planes>> run(Stage stage, const Planes &input);
  /// Of all its files.
  std::vector<std::string> paths() const;

private:
  std::string pathOf(Stage stage) const;
  Status read(Stage stage);
  Result<std::vector<Planes>> loadAndRun(Stage stage, const Planes &input);

  std::string folder;
  Loader loader;
  int64_t tileSide = 0;
  ModelHash decoderHash = {};
  Tables probabilities;
  std::array<Bytes, 4> files;
  std::array<std::unique_ptr<Network>, 4> networks;
};

} // namespace waiops::codec
