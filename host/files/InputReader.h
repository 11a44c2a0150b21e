// Turns one file, or one frame of a video, into one of a model's inputs. Internal.
#pragma once

#include "host/files/FileOptions.h"
#include "host/files/TensorSpec.h"
#include "host/files/Y4m.h"

namespace waiops::host {

struct InputReader {
  const std::string &path;
  const TensorSpec &input;
  const FileContext &context;
  const FileOptions &options;
  /// The refusal that the input earns with this shape, if any. It must refuse other channels than
  /// the input's, and is asked before anything large is allocated. Ranges are left for the decode.
  std::function<Status(Shape)> admit;

  Result<Array> readFile() const;
  /// With `plane`, an input of one channel takes Y, U or V.
  Result<Array> readFrame(const Video &video, size_t frame, std::optional<int> plane) const;

  /// What would bring `array`, which it read, into the input's range; empty if nothing is known.
  std::string rangeHint(const Array &array) const;
};

} // namespace waiops::host
