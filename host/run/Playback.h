// Decodes frames in order, preparing each while the device works on the one before. Internal.
#pragma once

#include "host/run/Model.h"

#include <functional>

namespace waiops::host {

struct Playback {
  size_t frames = 0;
  std::function<Status(size_t, Frame &)> read;
  /// Is called in order, for each frame that was decoded.
  std::function<Status(size_t, const Frame &)> take;
  /// May add to the failure of a frame's decode.
  std::function<Failure(size_t, const Frame &, Failure)> explain;

  /// Stops at the first frame that fails. Gives how many decodes the device handed to the CPU.
  Result<int64_t> run(Model &model, const SessionOptions &options) const;
};

} // namespace waiops::host
