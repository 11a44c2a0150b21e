// Which files one decode, or each frame of a sequence, reads and writes. Internal.
#pragma once

#include "host/files/StagedFiles.h"
#include "host/run/FrameArguments.h"
#include "host/run/Model.h"

namespace waiops::host {

class FrameFiles {
public:
  /// Finds every fault that can be found without reading a tensor.
  static Result<FrameFiles> plan(const FrameArguments &arguments, const Interface &interface,
                                 std::function<void(const std::string &)> warn);

  size_t size() const { return names.size(); }
  /// Fills in the inputs and scalars that were given. If any are missing, the decode refuses.
  Status read(size_t index, Frame &frame) const;
  Status stageFolders(StagedFiles &staged) const;
  Status stage(size_t index, const Frame &frame, StagedFiles &staged) const;

  /// A failed decode's failure, with what its files add: the frame, and the likely cause.
  Failure explain(size_t index, const Frame &frame, Failure failure) const;

private:
  explicit FrameFiles(const Interface &interface) : interface(&interface) {}

  Status findFrames(const std::string &folder);
  Status planOutputs(const std::vector<std::string> &arguments);
  std::string outputPath(size_t output, size_t index) const;

  const Interface *interface;
  FileContext context;
  bool isSequence = false, real = false;
  std::vector<std::string> names; ///< Of the frames.
  /// For each input or scalar: none, one for all frames, or one for each.
  std::vector<std::vector<std::string>> inputs;
  std::vector<std::vector<int64_t>> scalars;
  std::vector<std::string> outputs; ///< Paths, or for a sequence patterns with "{}".
};

} // namespace waiops::host
