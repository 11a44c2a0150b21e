// Which files one decode, or each frame of a sequence, reads and writes. Internal.
#pragma once

#include "host/files/OutputWriter.h"
#include "host/files/StagedFiles.h"
#include "host/run/InputFiles.h"

namespace waiops::host {

class FrameFiles {
public:
  /// Finds every fault that can be found without reading a tensor. `warn` hears each text once.
  static Result<FrameFiles> plan(const FrameArguments &arguments, const Interface &interface,
                                 std::function<void(const std::string &)> warn);

  /// No output may be one of `read`, and none of `written` one of the inputs. An output may replace
  /// an input, which filters it in place.
  Status checkOverwrites(std::vector<std::string> written, std::vector<std::string> read) const;

  size_t size() const { return inputs.size(); }
  /// Fills in the inputs and scalars that were given. If any are missing, the decode refuses.
  Status read(size_t index, Frame &frame) const;
  Status stageFolders(StagedFiles &staged) const;
  bool usesStandardOutput() const;
  /// Takes the frames in order, and the same `staged` for all.
  Status stage(size_t index, const Frame &frame, StagedFiles &staged, const Sink &standardOutput);

  /// A failed decode's failure, with what its files add: the frame, and the likely cause.
  Failure explain(size_t index, const Frame &frame, Failure failure) const;

private:
  /// A file, or one for each frame.
  struct Destination {
    std::string path;            ///< For each frame, it has "{}".
    std::vector<size_t> outputs; ///< One; or a video's luma and then its chroma.
    bool forEachFrame = false;
    std::optional<OutputWriter> video; ///< One that outlasts a frame, once it is open.
  };

  FrameFiles(const Interface &interface, InputFiles inputs)
      : interface(&interface), inputs(std::move(inputs)) {}

  Status planOutputs(const std::vector<std::string> &arguments);
  Result<std::vector<size_t>> planesFor(const std::vector<std::string> &paths, size_t output,
                                        bool wasNamed) const;
  std::string pathOf(const Destination &destination, size_t index) const;
  /// Every path that could clash with another.
  std::vector<std::string> outputPaths() const;

  const Interface *interface;
  InputFiles inputs;
  FileContext context;
  FileOptions options;
  std::vector<std::vector<int64_t>> scalars; ///< For each: none, one for all frames, or one each.
  std::vector<Destination> destinations;
};

} // namespace waiops::host
