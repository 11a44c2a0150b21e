#include "host/files/Y4m.h"

#include "host/files/Text.h"
#include "runtime/core/Signature.h"

#include <algorithm>

namespace waiops::host {
namespace {

using Chroma = VideoFormat::Chroma;

constexpr std::string_view kMagic = "YUV4MPEG2";
constexpr size_t kLongestLine = 1024, kMostFrames = size_t{1} << 20;

struct Sampling {
  std::string_view tag, name;
  int downShift, acrossShift;
};

/// In the order of Chroma.
constexpr Sampling kSamplings[] = {
    {"420", "4:2:0", 1, 1}, {"422", "4:2:2", 0, 1}, {"444", "4:4:4", 0, 0}, {"mono", "mono", 0, 0}};

const Sampling &samplingOf(Chroma chroma) { return kSamplings[static_cast<size_t>(chroma)]; }

Failure bad(const auto &...parts) { return {Code::File, joinText(parts...)}; }

/// Such as "420mpeg2", "444p10" or "mono12".
Status readColourSpace(std::string_view tag, VideoFormat &format) {
  for (const Sampling &sampling : kSamplings) {
    if (!tag.starts_with(sampling.tag))
      continue;
    format.chroma = static_cast<Chroma>(&sampling - kSamplings);
    format.depth = 8;
    std::string_view rest = tag.substr(sampling.tag.size());
    if (rest.empty() || rest == "jpeg" || rest == "mpeg2" || rest == "paldv") {
      format.siting = rest;
      return ok();
    }
    if (int64_t depth = parseInteger(rest.substr(rest.starts_with('p'))).value_or(0);
        depth >= 8 && depth <= 16) {
      format.depth = static_cast<int>(depth);
      return ok();
    }
  }
  return bad("its colour space is ", inQuotes(tag.substr(0, 32)),
             "; 420, 422, 444 and mono can be read, with 8 to 16 bits");
}

Result<VideoFormat> readHeader(std::string_view line) {
  VideoFormat format{.tags = ""};
  for (const std::string &word : split(line, ' ')) {
    if (word.starts_with('W') || word.starts_with('H'))
      (word[0] == 'W' ? format.width : format.height) = parseInteger(word.substr(1)).value_or(0);
    else if (word.starts_with('C'))
      WAIOPS_TRY(readColourSpace(word.substr(1), format));
    // "Im" leaves the interlacing to each frame's own tags, which are not kept.
    else if ((word.find_first_of("FIA") == 0 && word != "Im") || word.starts_with("XCOLORRANGE="))
      format.tags += " " + word;
  }
  if (format.height < 1 || format.width < 1)
    return bad("its Y4M header needs a positive W and H");
  if (std::max(format.height, format.width) > kMaxSideLength)
    return Failure{Code::TooLarge, joinText("its frames are ", format.height, "x", format.width,
                                            ", and the longest side allowed is ", kMaxSideLength)};
  return format;
}

uint64_t bytesOf(const VideoFormat &format, int64_t samples) {
  return samples * (format.depth > 8 ? 2 : 1);
}

} // namespace

Shape VideoFormat::chromaShape() const {
  const Sampling &sampling = samplingOf(chroma);
  return {chroma == Chroma::None ? 0 : 2, (height + sampling.downShift) >> sampling.downShift,
          (width + sampling.acrossShift) >> sampling.acrossShift};
}

std::string_view VideoFormat::chromaName() const { return samplingOf(chroma).name; }

std::string VideoFormat::header() const {
  std::string detail = depth > 8                ? joinText(chroma == Chroma::None ? "" : "p", depth)
                       : chroma == Chroma::C420 ? siting
                                                : "";
  return joinText(kMagic, " W", width, " H", height, tags, " C", samplingOf(chroma).tag, detail,
                  "\n");
}

Result<Video> Video::open(Source source) {
  WAIOPS_ASSIGN(std::string start, source.peek(0, kLongestLine));
  if (!start.starts_with(kMagic))
    return bad(start.empty() ? "it is empty" : "it is not a Y4M video");
  size_t end = start.find('\n');
  if (end == std::string::npos)
    return bad("its Y4M header does not end within ", kLongestLine, " bytes");
  std::string_view line = std::string_view(start).substr(0, end);
  line.remove_suffix(line.ends_with('\r') ? 1 : 0);
  Video video(std::move(source));
  WAIOPS_ASSIGN(video.described, readHeader(line.substr(kMagic.size())));
  WAIOPS_TRY(video.findFrames(end + 1));
  return video;
}

Status Video::findFrames(uint64_t offset) {
  uint64_t frameBytes =
      bytesOf(described, described.lumaShape().elements() + described.chromaShape().elements());
  // One read serves many frames where they are tiny.
  std::string window;
  uint64_t windowStart = 0;
  while (offset < source.size()) {
    if (std::min(offset + kLongestLine, source.size()) > windowStart + window.size()) {
      WAIOPS_ASSIGN(window, source.peek(offset, 8 * kLongestLine));
      windowStart = offset;
    }
    std::string_view line = std::string_view(window).substr(offset - windowStart, kLongestLine);
    size_t end = line.find('\n');
    if (!line.starts_with("FRAME") || end == std::string_view::npos)
      return bad("frame ", size(), " does not start with a line FRAME, at byte ", offset);
    offset += end + 1;
    if (frameBytes > source.size() - offset)
      return bad("it ends inside frame ", size(), ", which has ", source.size() - offset, " of ",
                 frameBytes, " bytes");
    if (size() == kMostFrames)
      return bad("it has more than ", kMostFrames, " frames; cut it in parts");
    starts.push_back(offset);
    offset += frameBytes;
  }
  return starts.empty() ? bad("it has no frames") : ok();
}

Result<Array> Video::planes(size_t frame, int first, int count) const {
  Shape luma = described.lumaShape(), chroma = described.chromaShape();
  Shape shape = first == 0 ? luma : chroma;
  shape.channels = count;
  int64_t skipped = first == 0 ? 0 : luma.elements() + (first - 1) * chroma.height * chroma.width;
  Array samples = Array::holding(described.range(), shape);
  WAIOPS_TRY(source.read(starts[frame] + bytesOf(described, skipped), samples.bytes()));
  if (described.depth % 8 != 0 && !described.range().contains(samples.range()))
    return bad("frame ", frame, " has the sample ", samples.range().hi, ", which does not fit its ",
               described.depth, " bits");
  return samples;
}

Result<Array> Video::upsampled(size_t frame) const {
  if (described.chroma == Chroma::C444)
    return planes(frame, 0, 3);
  WAIOPS_ASSIGN(Array all, planes(frame, 0, 1));
  all.shape.channels = 3;
  all.visit(
      [&](auto &to) { to.resize(all.shape.elements(), int64_t{1} << (described.depth - 1)); });
  if (described.chroma == Chroma::None)
    return all;

  WAIOPS_ASSIGN(Array chroma, planes(frame, 1, 2));
  const Sampling &sampling = samplingOf(described.chroma);
  all.visit([&](auto &to) {
    const auto &from = std::get<std::remove_cvref_t<decltype(to)>>(chroma.elements);
    size_t next = described.lumaShape().elements();
    for (int64_t plane = 0; plane < 2; ++plane)
      for (int64_t row = 0; row < described.height; ++row) {
        int64_t start =
            (plane * chroma.shape.height + (row >> sampling.downShift)) * chroma.shape.width;
        for (int64_t column = 0; column < described.width; ++column)
          to[next++] = from[start + (column >> sampling.acrossShift)];
      }
  });
  return all;
}

} // namespace waiops::host
