// YUV4MPEG2 video: a line of text, and then each frame's planes, uncompressed. Internal.
#pragma once

#include "host/files/Array.h"
#include "host/files/Source.h"

namespace waiops::host {

struct VideoFormat {
  enum class Chroma { C420, C422, C444, None };

  int64_t height = 0, width = 0;
  Chroma chroma = Chroma::C420;
  int depth = 8; ///< Past 8 bits, a sample takes two bytes.
  /// Where the chroma samples of 8-bit 4:2:0 lie: "jpeg", "mpeg2", "paldv" or nothing.
  std::string siting = "jpeg";
  /// The frame rate, the interlacing, the pixels' proportions and the range, as they are written.
  std::string tags = " F25:1 Ip A1:1";

  Shape lumaShape() const { return {1, height, width}; }
  /// Of U and V together. An odd side is halved upward.
  Shape chromaShape() const;
  Interval range() const { return {0, (int64_t{1} << depth) - 1}; }
  /// Such as "4:2:0", or "mono".
  std::string_view chromaName() const;
  /// A file's first line.
  std::string header() const;
};

inline constexpr std::string_view kFrameHeader = "FRAME\n";

/// A file whose frames have been found whole, and can be read in any order.
class Video {
public:
  static Result<Video> open(Source source);

  const VideoFormat &format() const { return described; }
  size_t size() const { return starts.size(); }

  /// Of the planes Y, U and V, `count` from `first`, which must be there and have the same sides.
  Result<Array> planes(size_t frame, int first, int count) const;
  /// All three, with chroma repeated to luma's sides. Mono gets neutral chroma.
  Result<Array> upsampled(size_t frame) const;

private:
  explicit Video(Source source) : source(std::move(source)) {}

  Status findFrames(uint64_t offset);

  Source source;
  VideoFormat described;
  std::vector<uint64_t> starts; ///< Of each frame's samples.
};

} // namespace waiops::host
