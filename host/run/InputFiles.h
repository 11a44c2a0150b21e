// Where each of a model's inputs comes from, in one decode or in each frame of a sequence.
// Internal.
#pragma once

#include "host/files/InputReader.h"
#include "host/run/FrameArguments.h"
#include "host/run/Model.h"

namespace waiops::host {

/// In an output's file name, it stands for each frame's.
inline constexpr std::string_view kFrameName = "{}";
bool hasFrameName(const std::string &path);

class InputFiles {
public:
  /// Lists the folders and opens the videos, and reads no tensor.
  static Result<InputFiles> plan(const FrameArguments &arguments, const Interface &interface,
                                 FileContext context);

  size_t size() const { return frames; }
  bool isSequence() const { return sequence; }
  /// Its file's name without the extension, or its number in the video.
  std::string nameOf(size_t index) const;
  /// Whether the frames have their files' names, two of which may be alike.
  bool hasFileNames() const { return !names.empty(); }
  std::vector<std::string> paths() const;
  /// The first video's, or else the defaults.
  VideoFormat videoFormat() const;

  /// Fills in the inputs that were given, beside the frame's scalars. What the decode would refuse
  /// for its shapes is mostly refused here, before it is read.
  Status read(size_t index, Frame &frame) const;
  /// The first frame's inputs, whatever their sides; nothing for those that were not given.
  Result<std::vector<std::optional<Array>>> readFirst() const;
  /// Whether the input is chroma from a video.
  bool isChroma(size_t input) const;

  /// The flag that would bring what was read into the input's range; empty if there is none.
  std::string rangeHint(size_t input, size_t index, const Array &array) const {
    return readerOf(input, index, nullptr).rangeHint(array);
  }
  /// What the files tell of a decode's failure, each part after "; ".
  std::string hintsFor(size_t index, const Frame &frame, const Failure &failure) const;

private:
  struct Supply {
    std::vector<std::string> paths; ///< None, one for all frames, or one for each.
    std::shared_ptr<const Video> video;
    std::optional<int> plane;
  };

  explicit InputFiles(const Interface &interface) : interface(&interface) {}

  /// The inputs that name this file and have yet to open it; for an empty path, those that have
  /// none.
  std::vector<size_t> takersOf(const std::string &path) const;
  Status findFrames(const std::string &folder);
  Status openVideo(const std::string &path, bool forTheRest);

  InputReader readerOf(size_t input, size_t index, std::function<Status(Shape)> admit) const;
  Result<Array> readOne(size_t input, size_t index, std::function<Status(Shape)> admit) const;
  /// The verdict on `shapes`, with any sides for the inputs that follow them.
  Status verdictOn(std::vector<Shape> shapes, std::span<const int64_t> scalars) const;

  const Interface *interface;
  FileContext context;
  FileOptions options;
  bool sequence = false;
  size_t frames = 1;
  std::vector<std::string> names; ///< Of a folder's frames.
  std::vector<Supply> supplies;   ///< For each input, and then for each surplus file.
};

} // namespace waiops::host
